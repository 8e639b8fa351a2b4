// A force call. engine_costs.cpp has what the log and the warnings ask of an engine.
#include "graph/engine.h"

#include <algorithm>

namespace gpucoord {

Engine::Engine(std::unique_ptr<Backend> backend, Communicator &ranks,
               const std::vector<Colvar> &colvars, std::vector<std::vector<Weighted>> outputs)
    : backend_(std::move(backend)), ranks_(ranks), mailbox_(*backend_), staging_(*backend_),
      neighborhood_(*backend_, mailbox_, ranks, step_),
      work_{*backend_, mailbox_, ranks, neighborhood_, step_}, nodes_(work_, colvars),
      constructed_(*backend_, ranks, neighborhood_),
      images_(colvars.empty() ? Images::as_in_box : colvars[0].images),
      reducer_(work_, step_, nodes_, colvars, outputs), results_(work_, nodes_, colvars),
      late_failure_(ranks), outputs_(std::move(outputs)), posted_active_(*backend_, mailbox_),
      posted_adjoints_(*backend_, mailbox_), candidates_(nodes_.array_count()),
      values_(outputs_.size())
{
  backend_->bind(&step_);
}

void Engine::start_afresh()
{
  debt_ = Debt::plan;
  phase_ = Phase::has_values;
  anticipated_ = -1;
  posted_active_.forget();
  posted_adjoints_.forget();
  backend_->abandon();
}

// All ranks find these alike, but one of them may have failed in another way first.
void Engine::blame(int colvar, const Failure &cause)
{
  ranks_.agree();
  throw ColvarFailure(colvar, cause);
}

// Places the constructed points, and returns the frame as the colvars see it.
Frame Engine::take_in(Frame frame)
{
  if (constructed_.exist()) {
    backend_->flush();
    step_.bodies.atoms = staging_.reach(frame, needs()).atoms;
    constructed_.place(frame);
    frame.marked = false;
  }
  if (images_ != Images::as_in_box) std::fill_n(frame.box.periodic, 3, images_ == Images::all);
  // Whole molecules reach beyond the bins.
  if (images_ == Images::none) frame.bins = {};
  return frame;
}

// A migration or a new order of the atoms leaves the plan as it is.
void Engine::regroup(const Frame &frame)
{
  late_failure_.forget_all_reduces();
  const bool has_other_sites = neighborhood_.find_members(frame, results_.reset(step_));
  if (has_other_sites || debt_ == Debt::plan || !nodes_.plan_suits(frame.box)) {
    neighborhood_.begin_plan();
    nodes_.plan(frame.box);
    wanted_.clear();
    engaged_.clear();
  }
  neighborhood_.fill_sets();
  nodes_.regroup();
}

void Engine::renew(Frame frame, Renewal renewal)
{
  if (renewal < Renewal::sorting) return;
  if (renewal == Renewal::regrouping) regroup(frame);
  frame.bins = staging_.reach(frame.bins);
  neighborhood_.sort(frame);
  // Halos change with each sort.
  if (renewal == Renewal::regrouping || ranks_.size() > 1) {
    nodes_.lay_out();
    reducer_.lay_out();
  }
  debt_ = Debt::search;
}

void Engine::activate(const std::vector<char> &wanted)
{
  if (wanted == wanted_) return;
  active_.assign(nodes_.array_count(), 0);
  for (int output = 0; output < output_count(); ++output) {
    if (wanted[output] == 0) continue;
    for (const Weighted &entry : outputs_[output]) {
      const int array = nodes_.array_of(entry.index);
      active_[array] = 1;
      const std::string problem = nodes_.problem(array);
      if (!problem.empty()) blame(entry.index, Failure(problem));
      const Node &sites = nodes_[array].sites();
      if (sites.site_count[0] == 0 && !reducer_.reduction(entry.index).is("sum"))
        blame(entry.index,
              Failure("'reduce' needs atoms, but group '" +
                      neighborhood_.membership().part(sites.parts[0]).group + "' is empty"));
    }
  }
  nodes_.activate(active_);
  wanted_ = wanted;
  step_.active = posted_active_.update(active_);
}

void Engine::prepare(const Frame &frame, Renewal renewal, const std::vector<char> &wanted)
{
  renew(frame, renewal);
  activate(wanted);
  if (debt_ == Debt::search) neighborhood_.search();
  if (debt_ == Debt::search || renewal == Renewal::pruning) neighborhood_.prune();
  debt_ = Debt::none;
  work_.points.prepare(request_.gradient, request_.virial);
}

// With its halo's numbers, a rank can form those sites' adjoints by itself. Sending the adjoints
// instead would take a second wait for the kernels, and an all-reduce.
void Engine::pack_numbers_for_halos()
{
  numbers_for_halos_.clear();
  for (const int array : nodes_.swept())
    if (request_.gradient && active_[array] != 0 && nodes_[array].form == ArrayForm::numbers)
      numbers_for_halos_.push_back(
          {nodes_[array].set, Layout::by_column, nodes_[array].array.value.data});
  neighborhood_.sets().pack_values(numbers_for_halos_);
}

void Engine::start_sums()
{
  const bool in_two_parts = neighborhood_.halos_are_on_their_way();
  if (in_two_parts) {
    nodes_.forward_interior(request_);
    neighborhood_.receive_halos();
  }
  nodes_.forward(request_, in_two_parts ? Portion::boundary : Portion::whole);
  reducer_.sum();
  if (results_.has_reductions() && (ranks_.size() == 1 || !results_.reductions_need_totals()))
    reducer_.reduce();
  if (ranks_.size() > 1) {
    pack_numbers_for_halos();
    results_.deliver_shared_numbers();
  }
  results_.deliver();
}

// False if the sites must be sorted first. The numbers for the halos must have been packed.
bool Engine::add_ranks_sums()
{
  results_.receive();
  results_.add_ranks_totals(neighborhood_.turn(), active_);
  neighborhood_.sets().send_values_after_all_reduce();
  if (!neighborhood_.conclude(results_.status(neighborhood_.turn()))) return false;
  require_no_failed_node();
  if (results_.reductions_need_totals()) {
    results_.post();
    reducer_.reduce();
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
    if (debt_ < Debt::regrouping) neighborhood_.pack_halos(frame.atoms);
    mark_positions();
  });
  if (!has_marked) backend_->abandon();
}

void Engine::forward(const Frame &of_program, const std::vector<char> &wanted, Request request)
{
  or_start_afresh([&] {
    values();
    drop_anticipated();
    const Frame given = take_in(of_program);
    const bool planned = debt_ < Debt::regrouping && nodes_.plan_suits(given.box);
    const bool follows_alone = planned && neighborhood_.foresee(given);
    results_.forget();
    request_ = request;
    steady_ = given.steady;
    Frame frame;
    const auto start = [&] {
      frame = staging_.reach(given, needs());
      if (frame.marked && (frame.steady || ranks_.size() == 1)) backend_->fork_stream();
      const bool has_interior = !nodes_.swept().empty() && debt_ == Debt::none;
      prepare(frame, planned ? neighborhood_.follow(frame, has_interior) : Renewal::regrouping,
              wanted);

      start_sums();
    };
    if (request.defers_all_reduce && follows_alone && wanted == wanted_ &&
        !nodes_.has_active_weighted())
      return start_without_all_reduce(start);

    late_failure_.rethrow();
    start();
    while (ranks_.size() > 1) {
      if (!numbers_for_halos_.empty()) backend_->finish();
      if (add_ranks_sums()) return;
      prepare(frame, Renewal::sorting, wanted);
      start_sums();
    }
    if (request.anticipates) find_expected_gradient();
    if (request.starts_at_once) backend_->flush();
    phase_ = Phase::before_delivery;
  });
}

// The other ranks go on to the MD program's messages, so one that fails must do so too.
void Engine::start_without_all_reduce(const std::function<void()> &start)
{
  late_failure_.run_ahead([&] {
    start();
    backend_->flush();
    backend_->mark_stream();
  });
  ranks_.complete_exchanges();
  phase_ = Phase::before_all_reduce;
}

void Engine::finish_all_reduce(const std::function<Frame()> &frame_now)
{
  phase_ = Phase::has_values;
  const bool were_in_reach = or_start_afresh([&] {
    late_failure_.rethrow();
    if (!numbers_for_halos_.empty()) backend_->await_mark();
    return add_ranks_sums();
  });
  if (were_in_reach) return;
  debt_ = Debt::regrouping;
  forward(frame_now(), std::vector(wanted_), {request_.gradient, request_.virial});
}

void Engine::flush()
{
  if (ranks_.size() > 1) return; // They have launched it all, and no all-reduce follows.
  or_start_afresh([&] {
    backend_->flush();
    backend_->join_stream();
  });
}

void Engine::require_no_failed_node()
{
  const double reported = results_.status(neighborhood_.turn()).failed_node;
  if (reported == 0) return;
  for (int array = 0; array < nodes_.array_count(); ++array)
    for (const Node *node : nodes_.ancestry(array))
      if (active_[array] != 0 && node->number == Status::most_nodes - reported)
        blame(nodes_.colvars_of(array)[0], Failure(node->failure));
}

void Engine::read_values()
{
  for (int output = 0; output < output_count(); ++output) {
    if (wanted_[output] == 0) continue;
    values_[output] = 0;
    for (const auto &[colvar, coefficient] : outputs_[output]) {
      const int array = nodes_.array_of(colvar);
      const PairSum &total = results_.total(array);
      const Reduction &reduction = reducer_.reduction(colvar);
      if (reduction.over_pairs && total.steepness == 0 && !reduction.is("sum"))
        blame(colvar, Failure("'reduce' needs a pair of two different sites, but has none"));
      const double value = reducer_.value(colvar, total, results_.reduced(colvar));
      if (!std::isfinite(value)) {
        // A plain sum has no kernel to report its own failure.
        const Node &node = nodes_[array];
        const bool is_its_own = node.form != ArrayForm::weighted && !node.failure.empty() &&
                                !std::isfinite(total.value);
        blame(
            colvar,
            Failure(
                is_its_own
                    ? node.failure
                    : "the value has overflowed, or a custom function or its slope is undefined"));
      }
      values_[output] += coefficient * value;
    }
  }
}

const std::vector<double> &Engine::values()
{
  if (phase_ != Phase::before_delivery) return values_;
  phase_ = Phase::has_values;
  or_start_afresh([&] {
    results_.receive();
    neighborhood_.conclude(results_.status(neighborhood_.turn()));
    require_no_failed_node();
    read_values();
  });
  return values_;
}

void Engine::engage(const std::vector<OutputAdjoint> &adjoints)
{
  next_engaged_.assign(nodes_.array_count(), 0);
  for (int output = 0; output < output_count(); ++output)
    if (!adjoints[output].is_idle())
      for (const Weighted &entry : outputs_[output])
        next_engaged_[nodes_.array_of(entry.index)] = 1;
  if (next_engaged_ == engaged_) return;
  engaged_ = next_engaged_;
  nodes_.engage(engaged_);
  late_failure_.forget_all_reduces();
}

// Negative unless just one is engaged here, with a slope that the host has given.
int Engine::lone_output(const std::vector<OutputAdjoint> &adjoints) const
{
  int lone = -1;
  for (int output = 0; output < output_count(); ++output) {
    if (adjoints[output].is_idle() || outputs_[output].empty()) continue;
    if (lone >= 0 || adjoints[output].stiffness != 0) return -1;
    lone = output;
  }
  return lone;
}

// All of the way back that leaves the forces alone.
void Engine::find_gradients(const std::vector<OutputAdjoint> &adjoints)
{
  nodes_.clear_adjoints();
  results_.post();
  step_.output_adjoint = posted_adjoints_.update(adjoints);
  neighborhood_.sets().place_values(numbers_for_halos_);
  numbers_for_halos_.clear();
  neighborhood_.virtuals().clear_gradients();
  reducer_.form_adjoints(engaged_);
  nodes_.backward(request_);
  if (request_.virial) reducer_.send_virial();
}

void Engine::anticipate()
{
  if (phase_ != Phase::before_delivery) return;
  or_start_afresh([&] {
    find_expected_gradient();
    backend_->flush();
  });
}

void Engine::find_expected_gradient()
{
  if (expected_ < 0 || anticipated_ >= 0 || wanted_[expected_] == 0) return;
  unit_adjoints_.assign(output_count(), {});
  unit_adjoints_[expected_].slope = 1;
  engage(unit_adjoints_);
  if (nodes_.engaged_take_hosts_adjoints()) return;
  find_gradients(unit_adjoints_);
  anticipated_ = expected_;
}

void Engine::drop_anticipated()
{
  if (std::exchange(anticipated_, -1) < 0) return;
  if (request_.virial) reducer_.receive_virial();
  step_.spread_factor = 0; // This only clears what the points path has scattered.
  work_.points.spread();
  backend_->flush();
}

Forces Engine::add_forces(const std::vector<OutputAdjoint> &adjoints, const AtomArray &target)
{
  expected_ = lone_output(adjoints);
  if (anticipated_ != expected_) drop_anticipated();
  if (std::find(engaged_.begin(), engaged_.end(), 1) == engaged_.end()) {
    results_.post();
    backend_->flush();
    backend_->join_stream();
    return {};
  }

  const bool is_found = std::exchange(anticipated_, -1) >= 0;
  step_.spread_factor = is_found ? adjoints[expected_].slope : 1;
  step_.target = staging_.borrow(target);
  Forces forces;
  if (!is_found)
    find_gradients(adjoints);
  else if (request_.virial)
    forces.virial = reducer_.receive_virial();

  // Only from here on are the forces touched.
  backend_->join_stream();
  nodes_.spread();
  VirtualBodies &virtuals = neighborhood_.virtuals();
  virtuals.spread_gradients(work_.points.sums_row_gradients());
  if (!is_found && request_.virial) forces.virial = reducer_.receive_virial();
  for (double &entry : forces.virial) entry *= step_.spread_factor;
  if (request_.virial || constructed_.exist()) {
    const std::vector<PointGradient> points = virtuals.point_gradients();
    constructed_.spread(points, forces.virial);
    for (const auto &[position, gradient, number] : points)
      if (const SitePart &part = neighborhood_.membership().part(number);
          request_.virial && part.is_fixed_point())
        forces.points.push_back({&part, position, gradient});
  }
  staging_.give_back(target);
  return forces;
}

Forces Engine::backward(const std::vector<OutputAdjoint> &adjoints, const AtomArray &target)
{
  return or_start_afresh([&] {
    engage(adjoints);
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

void Engine::add_values(int colvar, const AtomArray &target)
{
  const Node &node = nodes_[nodes_.array_of(colvar)];
  add_by_atom(node, node.array.value.data, target);
}

void Engine::add_weights(int colvar, const AtomArray &target)
{
  const Node &node = nodes_[nodes_.array_of(colvar)];
  add_by_atom(node, node.array.weight.data, target);
}

void Engine::add_by_atom(const Node &node, const double *numbers, const AtomArray &target)
{
  if (node.form == ArrayForm::pairs) return; // Its sites have no numbers.
  or_start_afresh([&] {
    results_.post();
    const std::vector<int> atoms = node.atoms();
    const std::vector<double> copy = node.download(numbers);
    for (std::size_t row = 0; row < atoms.size(); ++row)
      if (atoms[row] >= 0) target.add(atoms[row], 0, copy[row]);
    ranks_.agree();
  });
}

double Engine::array_total(int colvar) const
{
  return results_.total(nodes_.array_of(colvar)).value;
}

} // namespace gpucoord
