#include "graph/engine.h"

#include <algorithm>

namespace gpucoord {

Engine::Engine(std::unique_ptr<Backend> backend, Communicator &ranks,
               const std::vector<Colvar> &colvars, std::vector<std::vector<Weighted>> outputs)
    : backend_(std::move(backend)), ranks_(ranks), mailbox_(*backend_), staging_(*backend_),
      neighborhood_(*backend_, mailbox_, ranks, step_), formulas_(*backend_),
      network_({*backend_, mailbox_, ranks, neighborhood_, formulas_, nullptr, {}}, colvars),
      terms_(*backend_, ranks, neighborhood_, formulas_, network_, colvars),
      schedule_(*backend_, ranks, formulas_, step_, colvars, outputs), outputs_(std::move(outputs)),
      outputs_of_colvar_(colvars.size()), posted_active_(*backend_, mailbox_),
      posted_adjoints_(*backend_, mailbox_), surveyed_(terms_.size()), pulled_(terms_.size()),
      late_failure_(ranks), results_(*backend_, mailbox_, ranks, terms_, schedule_, colvars),
      values_(outputs_.size())
{
  backend_->bind(step_);
  for (int output = 0; output < output_count(); ++output)
    for (const Weighted &entry : outputs_[output])
      outputs_of_colvar_[entry.index].push_back(output);
}

template <class Work> auto Engine::or_start_afresh(const Work &work) -> decltype(work())
{
  try {
    return work();
  } catch (...) {
    owed_ = Renewal::regrouping;
    awaited_ = owes_meeting_ = false;
    posted_active_.forget();
    posted_adjoints_.forget();
    backend_->abandon();
    throw;
  }
}

// All ranks find these alike, but one of them may have failed in another way first.
void Engine::blame(int colvar, const Failure &cause)
{
  ranks_.agree();
  throw ColvarFailure(colvar, cause);
}

void Engine::renew(Frame frame, Renewal renewal)
{
  if (renewal == Renewal::regrouping) {
    late_failure_.forget_meetings();
    neighborhood_.begin_plan(frame, results_.begin_plan(step_));
    network_.plan(frame.box);
    terms_.plan(frame.box);
    neighborhood_.finish_plan();
    wanted_.clear();
  }
  if (renewal < Renewal::sorting) return;
  frame.bins = staging_.reach(frame.bins);
  neighborhood_.sort(frame);
  // Halos change with each sort.
  if (renewal == Renewal::regrouping || ranks_.size() > 1) {
    network_.lay_out();
    schedule_.lay_out(terms_, network_, neighborhood_.sets());
  }
  owed_ = Renewal::none;
  owes_search_ = true;
}

std::vector<double> Engine::estimate_pairs(const Frame &frame)
{
  return or_start_afresh([&] {
    values();
    late_failure_.rethrow();
    renew(staging_.reach(frame, needs()), Renewal::regrouping);
    Buffer<double> candidates(*backend_);
    backend_->enqueue(
        {Stage::survey, terms_.size(), 0, nullptr, candidates.reserve(terms_.size())});
    candidates.read(surveyed_, terms_.size());
    std::vector<double> of_term = surveyed_;
    ranks_.sum(of_term.data(), of_term.size());
    std::vector<double> pairs;
    for (std::size_t k = 0; k < outputs_of_colvar_.size(); ++k) {
      const int number = terms_.of_colvar(static_cast<int>(k));
      const Term &term = terms_[number];
      // Within one side, every site has been counted as its own candidate.
      const double met = term.view.cutoff == 0      ? 0
                         : term.is_within_one_set() ? (of_term[number] - term.sites[0]) / 2
                                                    : of_term[number];
      pairs.push_back(term.field.pairs ? static_cast<double>(term.field.pairs->size()) : met);
    }
    return pairs;
  });
}

void Engine::activate(const std::vector<char> &wanted)
{
  if (wanted == wanted_) return;
  active_.assign(terms_.size(), 0);
  for (int output = 0; output < output_count(); ++output) {
    if (wanted[output] == 0) continue;
    for (const Weighted &entry : outputs_[output]) {
      const int term = terms_.of_colvar(entry.index);
      active_[term] = 1;
      const std::string problem = terms_.problem(term);
      if (!problem.empty()) blame(entry.index, Failure(problem));
      if (terms_[term].sites[0] == 0 &&
          schedule_.colvar(entry.index).reduction.kind != Reduction::Kind::sum)
        blame(entry.index, Failure("'reduce' needs atoms, but group '" +
                                   terms_[term].field.side[0].front().group + "' is empty"));
    }
  }
  active_quantities_.clear();
  for (const int term : terms_.of_order())
    if (active_[term] != 0) active_quantities_.push_back(terms_[term].quantity);
  wanted_ = wanted;
  step_.active = posted_active_.update(active_);
}

void Engine::sweep(int number, Pass pass, Portion portion, bool backward)
{
  Term &term = terms_[number];
  const SiteSets &sets = neighborhood_.sets();
  SweptSites side[2];
  for (int s = 0; s < 2; ++s) {
    const SetView &set = sets[s == 0 ? term.view.rows : term.view.columns];
    const bool weighted = backward && (s == 0 || term.sweeps() == 1);
    side[s] = {set.site, set.grid_site, weighted ? term.view.adjoint : nullptr, s == 0 ? 1.0 : 0.0};
  }
  for (int s = 0; s < (pass == Pass::counts ? 1 : term.sweeps()); ++s) {
    const TileListView list = neighborhood_.list(term.list[s]).view();
    double *output = term.linear ? nullptr : term.view.number;
    if (pass != Pass::counts)
      output = reinterpret_cast<double *>(term.gradient[s].reserve(list.row_count));
    backend_->sweep({s == 1 && pass == Pass::virial ? Pass::weighted : pass, portion, number,
                     formulas_.for_kernels(term.field.function), term.mixed ? step_.grid_step : 0,
                     list, side[s], side[1 - s], backward ? step_.weight + number : nullptr, output,
                     s == 0 && !backward ? &step_.total[number].value : nullptr,
                     pass == Pass::virial ? step_.term_virial + virial_size * number : nullptr});
  }
}

void Engine::sweep_forward(Portion portion)
{
  for (const int number : terms_.on_tiles()) {
    if (active_[number] == 0) continue;
    // A linear term's gradient doesn't depend on the bias, so one sweep serves both ways.
    const bool at_once = terms_[number].linear && request_.gradient;
    sweep(number,
          !at_once          ? Pass::counts
          : request_.virial ? Pass::virial
                            : Pass::gradient,
          portion, false);
  }
}

void Engine::sum_pairs()
{
  if (neighborhood_.halos_are_on_their_way()) {
    sweep_forward(Portion::interior);
    neighborhood_.receive_halos();
    sweep_forward(Portion::boundary);
  } else {
    sweep_forward(Portion::whole);
  }
  network_.forward(active_quantities_);
  backend_->enqueue({Stage::walk_forward, schedule_.tasks});
  if (step_.task_gradient != nullptr)
    backend_->enqueue({Stage::sum_row_gradients, schedule_.tasks});
  backend_->enqueue({Stage::sum_rows, schedule_.row_spans});
  if (terms_.size() > static_cast<int>(terms_.on_tiles().size()))
    backend_->enqueue({Stage::sum_terms, terms_.size()});
}

void Engine::reduce()
{
  if (!results_.has_reductions()) return;
  backend_->enqueue({Stage::reduce_spans, schedule_.reduction_spans});
  backend_->enqueue({Stage::conclude, static_cast<int>(outputs_of_colvar_.size())});
}

void Engine::prepare(const Frame &frame, Renewal renewal, const std::vector<char> &wanted)
{
  renew(frame, renewal);
  activate(wanted);
  if (owes_search_) neighborhood_.search();
  if (std::exchange(owes_search_, false) || renewal == Renewal::pruning) neighborhood_.prune();
  schedule_.prepare(request_.gradient, request_.virial);
}

// With its halo's numbers, a rank can form those sites' adjoints by itself. Sending the adjoints
// instead would take a second wait for the kernels, and a meeting.
void Engine::pack_numbers_for_halos()
{
  numbers_for_halos_.clear();
  for (const int number : terms_.on_tiles())
    if (request_.gradient && active_[number] != 0 && !terms_[number].linear)
      numbers_for_halos_.push_back({terms_[number].view.rows, terms_[number].view.number});
  neighborhood_.sets().pack_values(numbers_for_halos_);
}

void Engine::start_sums()
{
  sum_pairs();
  if (ranks_.size() == 1 || !results_.reductions_need_totals()) reduce();
  if (ranks_.size() > 1) pack_numbers_for_halos();
  results_.deliver();
}

// False if the sites must be sorted first. The numbers for the halos must have been packed.
bool Engine::add_ranks_sums()
{
  results_.receive();
  results_.add_ranks_totals(neighborhood_.turn(), active_);
  neighborhood_.sets().send_values_after_meeting();
  if (!neighborhood_.conclude(results_.status(neighborhood_.turn()))) return false;
  if (results_.reductions_need_totals()) {
    results_.post();
    reduce();
    results_.deliver();
    results_.receive();
    results_.add_ranks_reductions(active_);
  }
  read_values();
  return true;
}

void Engine::mark_positions(const Frame &frame)
{
  const bool has_marked = late_failure_.run_ahead([&] {
    backend_->use_stream(frame.stream);
    if (owed_ == Renewal::none) neighborhood_.pack_halos(frame.atoms);
    mark_positions();
  });
  if (!has_marked) backend_->abandon();
}

void Engine::forward(const Frame &given, const std::vector<char> &wanted, Request request)
{
  or_start_afresh([&] {
    values();
    const bool planned =
        owed_ == Renewal::none && terms_.plan_suits(given.box) && network_.plan_suits(given.box);
    const bool follows_alone = planned && neighborhood_.foresee(given);
    results_.forget();
    request_ = request;
    steady_ = given.steady;
    Frame frame;
    const auto start = [&] {
      frame = staging_.reach(given, needs());
      if (frame.marked && frame.steady) backend_->step_aside();
      const bool can_sweep = !terms_.on_tiles().empty() && !owes_search_;
      prepare(frame, planned ? neighborhood_.follow(frame, can_sweep) : Renewal::regrouping,
              wanted);
      start_sums();
    };
    // The chains of order parameters have meetings of their own.
    if (request.defers_all_reduce && follows_alone && wanted == wanted_ &&
        active_quantities_.empty())
      return start_without_meeting(start);

    late_failure_.rethrow();
    start();
    while (ranks_.size() > 1) {
      if (!numbers_for_halos_.empty()) backend_->finish();
      if (add_ranks_sums()) return;
      prepare(frame, Renewal::sorting, wanted);
      start_sums();
    }
    awaited_ = true;
  });
}

// The other ranks go on to the MD program's messages, so one that fails must do so too.
void Engine::start_without_meeting(const std::function<void()> &start)
{
  late_failure_.run_ahead([&] {
    start();
    backend_->flush();
    backend_->mark_stream();
  });
  ranks_.complete_exchanges();
  owes_meeting_ = true;
}

void Engine::finish_all_reduce(const std::function<Frame()> &frame_now)
{
  owes_meeting_ = false;
  const bool were_in_reach = or_start_afresh([&] {
    late_failure_.rethrow();
    if (!numbers_for_halos_.empty()) backend_->await_mark();
    return add_ranks_sums();
  });
  if (were_in_reach) return;
  owed_ = Renewal::regrouping;
  forward(frame_now(), std::vector(wanted_), {request_.gradient, request_.virial});
}

void Engine::flush()
{
  if (ranks_.size() > 1) return; // They have launched it all, and no meeting follows.
  or_start_afresh([&] {
    backend_->flush();
    backend_->rejoin();
  });
}

void Engine::read_values()
{
  for (int output = 0; output < output_count(); ++output) {
    if (wanted_[output] == 0) continue;
    values_[output] = 0;
    for (const Weighted &entry : outputs_[output]) {
      const ColvarView &colvar = schedule_.colvar(entry.index);
      const PairSum &total = results_.total(colvar.term);
      if (colvar.reduction.over_pairs && colvar.reduction.kind != Reduction::Kind::sum &&
          total.steepness == 0)
        blame(entry.index, Failure("'reduce' needs a pair of two different sites, but has none"));
      const double value = colvar.value(total, results_.reduced(entry.index));
      if (!std::isfinite(value))
        blame(entry.index,
              Failure("the value has overflowed, or a custom function or its slope is undefined"));
      values_[output] += entry.coefficient * value;
    }
  }
}

const std::vector<double> &Engine::values()
{
  if (!std::exchange(awaited_, false)) return values_;
  or_start_afresh([&] {
    results_.receive();
    neighborhood_.conclude(results_.status(neighborhood_.turn()));
    read_values();
  });
  return values_;
}

void Engine::find_pulled_terms(const std::vector<OutputAdjoint> &adjoints)
{
  for (int number = 0; number < terms_.size(); ++number) {
    char pulled = 0;
    for (const int colvar : terms_[number].colvars)
      for (const int output : outputs_of_colvar_[colvar])
        if (!adjoints[output].is_idle()) pulled = 1;
    if (std::exchange(pulled_[number], pulled) != pulled) late_failure_.forget_meetings();
  }
}

// Those whose gradient depends on the bias.
void Engine::pull_tiles()
{
  for (const int number : terms_.on_tiles())
    if (!terms_[number].linear && pulled_[number] != 0)
      sweep(number, request_.virial ? Pass::virial : Pass::weighted, Portion::whole, true);
}

void Engine::pull_order_parameters()
{
  std::vector<Network::PulledTerm> pulled;
  for (const int number : terms_.of_order())
    if (pulled_[number] != 0) pulled.push_back({number, terms_[number].quantity});
  network_.backward(pulled, request_.virial);
}

Forces Engine::add_forces(const std::vector<OutputAdjoint> &adjoints, const AtomArray &target)
{
  results_.post();
  if (std::find(pulled_.begin(), pulled_.end(), 1) == pulled_.end()) {
    backend_->flush();
    backend_->rejoin();
    return {};
  }
  step_.target = staging_.borrow(target);
  step_.pull = posted_adjoints_.update(adjoints);
  neighborhood_.sets().place_values(numbers_for_halos_);
  numbers_for_halos_.clear();
  neighborhood_.shared().clear_gradients();
  backend_->enqueue({Stage::form_slopes, output_count()});
  backend_->enqueue({Stage::weigh_terms, terms_.size()});
  backend_->enqueue({Stage::form_adjoints, schedule_.adjoint_spans});
  backend_->enqueue({Stage::walk_backward, schedule_.tasks});
  if (terms_.sum_row_gradients()) backend_->enqueue({Stage::pull_shared_rows, schedule_.tasks});
  pull_tiles();
  pull_order_parameters();

  // Only from here on are the forces touched.
  backend_->rejoin();
  backend_->enqueue({Stage::apply_scattered, schedule_.touchers});
  for (const int number : terms_.on_tiles()) {
    const Term &term = terms_[number];
    if (pulled_[number] == 0) continue;
    for (int s = 0; s < term.sweeps(); ++s) {
      const SetView &set = neighborhood_.sets()[s == 0 ? term.view.rows : term.view.columns];
      backend_->enqueue({Stage::spread_tiles, set.count, 2 * number + s, term.gradient[s].data(),
                         nullptr, set.body});
    }
  }
  network_.spread_gradients();
  neighborhood_.shared().spread_gradients(terms_.sum_row_gradients());
  Forces forces = request_.virial ? add_up_virial() : Forces{};
  staging_.give_back(target);
  return forces;
}

Forces Engine::backward(const std::vector<OutputAdjoint> &adjoints, const AtomArray &target)
{
  return or_start_afresh([&] {
    find_pulled_terms(adjoints);
    Forces forces;
    if (!late_failure_.run(steady_, [&] { forces = add_forces(adjoints, target); }))
      backend_->abandon();
    return forces;
  });
}

void Engine::confirm()
{
  or_start_afresh([&] { late_failure_.confirm(); });
}

Forces Engine::add_up_virial()
{
  backend_->enqueue({Stage::sum_virial, schedule_.virial_spans});
  scratch_.resize(std::size_t{virial_size} * schedule_.virial_spans);
  backend_->download(scratch_.data(), step_.span_virial, scratch_.size() * sizeof(double));
  Forces forces{network_.virial(), neighborhood_.shared().point_gradients()};
  for (std::size_t k = 0; k < scratch_.size(); ++k) forces.virial[k % virial_size] += scratch_[k];
  return forces;
}

void Engine::add_field(int colvar, const AtomArray &target)
{
  const TermView &term = terms_[terms_.of_colvar(colvar)].view;
  add_by_atom(term, term.of_order ? term.order.value.data : term.number, target);
}

void Engine::add_weights(int colvar, const AtomArray &target)
{
  const TermView &term = terms_[terms_.of_colvar(colvar)].view;
  add_by_atom(term, term.order.weight.data, target);
}

// Null numbers are all 1.
void Engine::add_by_atom(const TermView &term, const double *numbers, const AtomArray &target)
{
  or_start_afresh([&] {
    if (term.over_pairs) return; // Its sites have no numbers.
    results_.post();
    const SetView &rows = neighborhood_.sets()[term.rows];
    std::vector<int> bodies(rows.count);
    scratch_.assign(rows.count, 1);
    backend_->download(bodies.data(), term.is_walked() ? rows.member : rows.body,
                       bodies.size() * sizeof(int));
    if (numbers != nullptr)
      backend_->download(scratch_.data(), numbers, scratch_.size() * sizeof(double));
    for (int row = 0; row < rows.count; ++row) {
      const int atom = neighborhood_.shared().atom_of(bodies[row]);
      if (atom >= 0) target.add(atom, 0, scratch_[row]);
    }
    ranks_.agree();
  });
}

Plan Engine::plan(int colvar) const
{
  const Term &term = terms_[terms_.of_colvar(colvar)];
  const bool on_tiles = term.wants_tiles && term.obstacle == nullptr;
  Plan plan{on_tiles           ? "tiles"
            : term.field.pairs ? "pairs"
                               : "points",
            term.obstacle != nullptr ? term.obstacle : "", term.mixed};
  const CellGrid &grid = neighborhood_.sets()[term.view.columns].grid;
  if (grid.table != nullptr && grid.bins_per_cell == 0 && term.view.cutoff != no_cutoff)
    plan.remark += std::string(plan.remark.empty() ? "" : "; ") +
                   (grid.orthogonal ? "LAMMPS has no usable bins" : "LAMMPS's bins don't tilt") +
                   ", so on a grid of its own";
  return plan;
}

Cost Engine::cost(int colvar)
{
  return or_start_afresh([&] {
    const int number = terms_.of_colvar(colvar);
    const Term &term = terms_[number];
    const bool within = term.is_within_one_set();
    Cost cost{surveyed_[number] - (within ? term.view.row_count : 0),
              static_cast<double>(term.partner.capacity() * sizeof(int))};
    const std::vector<int> lists = terms_.lists(number);
    if (!lists.empty()) cost.pairs = neighborhood_.list(lists.front()).pairs();
    if (term.view.cutoff == 0) cost.pairs = 0;
    for (const int list : lists)
      cost.list_bytes += static_cast<double>(neighborhood_.list(list).bytes());
    ranks_.sum(&cost.pairs, sizeof cost / sizeof(double));
    if (within) cost.pairs /= 2;
    if (term.field.pairs) cost.pairs = static_cast<double>(term.field.pairs->size());
    return cost;
  });
}

Engine::Sides Engine::sides(int colvar) const
{
  const double *sites = terms_[terms_.of_colvar(colvar)].sites;
  return {std::min(sites[0], sites[1]), std::max(sites[0], sites[1])};
}

double Engine::array_total(int colvar) const
{
  return results_.total(terms_.of_colvar(colvar)).value;
}

} // namespace gpucoord
