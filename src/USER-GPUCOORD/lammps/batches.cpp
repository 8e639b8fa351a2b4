#include "lammps/batches.h"

#include "colvar/traits.h"
#include "lammps/errors.h"
#include "lammps/run_kind.h"

#include "atom.h"
#include "update.h"
#include "utils.h"

#include <cstring>
#include <set>

namespace gpucoord {

Batches::Batches(LAMMPS_NS::LAMMPS *lmp, std::vector<Combination> outputs, bool per_site)
    : lmp_(lmp), ranks_(lmp->world), outputs_(std::move(outputs)), per_site_(per_site),
      point_virial_(lmp)
{
  for (int output = 0; output < output_count(); ++output) {
    for (const Addend &addend : outputs_[output]) {
      const auto [entry, is_new] = number_.emplace(addend.handle.get(), handles_.size());
      if (is_new) handles_.push_back(addend.handle);
      seats_.resize(handles_.size());
      if (outputs_[output].size() == 1 && addend.coefficient == 1)
        seats_[entry->second].output = output;
    }
  }
  for (std::size_t k = 0; k < handles_.size(); ++k) {
    if (seats_[k].output >= 0) continue;
    seats_[k].output = output_count();
    outputs_.push_back({{handles_[k], 1}});
  }
  values_.resize(outputs_.size());
  who_ = handles_.size() == 1 ? handles_.front()->who() : "Compute gpucoord";
  for (const auto &handle : handles_) {
    const double reach = handle->is_compute ? bond_reach(handle->colvar().field.chain) : 0;
    if (reach > longest_bonds_.reach) longest_bonds_ = {reach, handle.get()};
  }
  make_batches();
}

void Batches::make_batches()
{
  placed_.clear();
  in_one_place_.clear();
  collectively(lmp_, who_, ranks_, [&] {
    for (const auto &handle : handles_) handle->hold_masses(ranks_);
    const std::vector<Placement> placements = place(lmp_, handles_, ranks_);
    for (const Placement placement : std::set(placements.begin(), placements.end()))
      make_batch(placement, placements);
    ranks_.agree();
  });
  for (const Combination &output : outputs_) {
    const auto place_of = [&](const Addend &addend) {
      return seats_[number_[addend.handle.get()]].placed;
    };
    in_one_place_.push_back(std::all_of(output.begin(), output.end(), [&](const Addend &addend) {
      return place_of(addend) == place_of(output.front());
    }));
  }
}

void Batches::make_batch(Placement placement, const std::vector<Placement> &placements)
{
  Placed placed{placement, AtomAccess(lmp_, reads_kokkos_views(placement)), {}, nullptr};
  placed.access.init();
  std::vector<Colvar> colvars;
  for (std::size_t k = 0; k < handles_.size(); ++k) {
    if (placements[k] != placement) continue;
    seats_[k].placed = placed_.size();
    seats_[k].colvar = static_cast<int>(colvars.size());
    placed.handles.push_back(static_cast<int>(k));
    seats_[k].chained = handles_[k]->chained.size();
    colvars.push_back(handles_[k]->to_evaluate());
    colvars.back().per_site = per_site_;
  }
  std::vector<std::vector<Weighted>> outputs(outputs_.size());
  for (std::size_t output = 0; output < outputs.size(); ++output) {
    for (const Addend &addend : outputs_[output]) {
      const int k = number_[addend.handle.get()];
      if (placements[k] == placement)
        outputs[output].push_back({seats_[k].colvar, addend.coefficient});
    }
  }
  placed.batch =
      std::make_unique<Engine>(make_backend(lmp_, placement, ranks_), ranks_, colvars, outputs);
  placed_.push_back(std::move(placed));
}

template <class Work> void Batches::on_each(const Work &work)
{
  for (Placed &placed : placed_) {
    collectively(lmp_, who_, ranks_, [&] {
      try {
        work(placed);
      } catch (const ColvarFailure &failure) {
        raise(lmp_, handles_[placed.handles[failure.colvar]]->who(), failure);
      }
    });
  }
}

int Batches::output_of(const ColvarHandle &handle) const
{
  const auto found = number_.find(&handle);
  return found != number_.end() ? seats_[found->second].output : -1;
}

double Batches::host_bytes() const
{
  const bool on_host = !placed_.empty() && placed_.front().placement == Placement::cpu;
  return on_host ? static_cast<double>(placed_.front().batch->backend().bytes()) : 0;
}

bool Batches::is_well_placed()
{
  const std::vector<Placement> placements =
      collectively(lmp_, who_, ranks_, [&] { return place(lmp_, handles_, ranks_); });
  for (std::size_t k = 0; k < handles_.size(); ++k)
    if (placements[k] != placed_[seats_[k].placed].placement) return false;
  return true;
}

Frame Batches::frame_for(Placed &placed, bool steady)
{
  if (!placed.batch->parameters().empty()) {
    std::map<std::string, double> by_name;
    for (const int k : placed.handles) {
      const EqualVariables &point = handles_[k]->point;
      for (std::size_t c = 0; c < point.names().size(); ++c)
        by_name[point.names()[c]] = point.values()[c];
    }
    parameters_.clear();
    for (const std::string &name : placed.batch->parameters()) parameters_.push_back(by_name[name]);
    placed.batch->set_parameters(parameters_);
  }
  Frame frame = placed.access.frame(placed.batch->needs());
  frame.steady = steady;
  // KOKKOS may convert positions to float on its stream at any time.
  frame.marked = marked_ && takes_marks(placed) && !frame.atoms.position.values.single;
  return frame;
}

void Batches::warn_of_cost(const ColvarHandle &handle, double pairs, double sites) const
{
  const Field &field = handle.colvar().field;
  if (pairs <= 1e7 || field.pairs) return;
  if (field.cutoff() == no_cutoff &&
      (field.distance || field.is_order_parameter() || field.function.shape.formula != nullptr)) {
    warn(lmp_, handle.who(), "all " + format_number(pairs) + " pairs are visited on each step");
    return;
  }
  if (field.cutoff() == no_cutoff) {
    Switch cut = field.function;
    cut.cutoff = cut.cutoff_for(0.001);
    warn(lmp_, handle.who(),
         "with no cutoff, all " + format_number(pairs) +
             " pairs are visited on each step. 'tolerance 0.001' would imply a cutoff of " +
             format_number(cut.reach()));
    return;
  }
  // Water has about a tenth of this at the longest cutoffs in common use.
  constexpr double crowd = 3000;
  if (pairs > crowd * sites)
    warn(lmp_, handle.who(),
         "about " + format_number(pairs) + " pairs are visited on each step, " +
             format_number(std::round(pairs / sites)) +
             " for each site. Check that the cutoff of " + format_number(field.cutoff()) +
             " is meant, and is in LAMMPS's units");
}

void Batches::finish_all_reduces()
{
  on_each([&](Placed &placed) {
    if (placed.batch->all_reduce_is_pending())
      placed.batch->finish_all_reduce([&] { return frame_for(placed, false); });
  });
}

void Batches::check_centres(CentreCheck check)
{
  centres_checked_at_ = lmp_->update->ntimestep;
  mend_split_centres(lmp_, handles_, ranks_, check);
  for (std::size_t k = 0; k < handles_.size(); ++k)
    if (seats_[k].chained != handles_[k]->chained.size()) return make_batches();
}

// A neighbour counts once, so none may be within reach in two images.
void Batches::require_room_for_bonds() const
{
  if (longest_bonds_.handle == nullptr) return;
  const double period = Lattice::of(AtomAccess(lmp_, false).box()).shortest_period();
  if (2 * longest_bonds_.reach <= period) return;
  raise(lmp_, longest_bonds_.handle->who(),
        Failure("its bonds reach " + format_number(longest_bonds_.reach) +
                ", but the box repeats after " + format_number(period) +
                ", so a neighbour's further images would be left out. Enlarge the system with "
                "'replicate', or give a cutoff below " +
                format_number(period / 2)));
}

void Batches::set_up()
{
  finish_all_reduces();
  check_centres(CentreCheck::set_up);
  point_virial_.set_up(AtomAccess(lmp_, false).box());
  on_each([&](Placed &placed) {
    placed.access.init();
    const std::vector<double> pairs = placed.batch->estimate_pairs(frame_for(placed, false));
    for (int colvar = 0; colvar < static_cast<int>(pairs.size()); ++colvar) {
      const Engine::Sides sides = placed.batch->sides(colvar);
      warn_of_cost(*handles_[placed.handles[colvar]], pairs[colvar], sides.more);
    }
  });
  // The user may well end a run that has been warned of.
  LAMMPS_NS::utils::flush_buffers(lmp_);
  for (Seat &seat : seats_) seat.logged_path = "";
  forward(std::vector<char>(outputs_.size(), 1), {}, false);
  values();
}

bool Batches::has_no_pair_in_reach(const ColvarHandle &handle) const
{
  const Field &field = handle.colvar().field;
  if (field.distance || field.function.shape.formula != nullptr) return false;
  const Seat &seat = seats_[number_.at(&handle)];
  const Engine &batch = *placed_[seat.placed].batch;
  // An order parameter can be small for a good reason, but hardly zero, unless it has weights.
  if (field.is_order_parameter())
    return !field.chain.has_weights(field.chain.size() - 1) && batch.array_total(seat.colvar) == 0;
  // What a function leaves of a pair that is several times too far apart. With a cutoff, one real
  // pair is enough, however many sites have none.
  constexpr double next_to_nothing = 1e-3;
  const double least = next_to_nothing * std::max(batch.sides(seat.colvar).fewer, 1.0);
  return batch.array_total(seat.colvar) <
         (field.cutoff() == no_cutoff ? least : std::min(least, 0.5));
}

// Once a run, and again if the path changes.
void Batches::log_plans(Placed &placed)
{
  const long plans = placed.batch->counts().plans;
  if (std::exchange(placed.logged_plan, plans) == plans) return;
  for (const int k : placed.handles) {
    Seat &seat = seats_[k];
    const Plan plan = placed.batch->plan(seat.colvar);
    if (seat.logged_path == nullptr || std::strcmp(seat.logged_path, plan.path) == 0) continue;
    seat.logged_path = plan.path;
    const Cost cost = placed.batch->cost(seat.colvar);
    if (ranks_.rank() != 0) continue;
    const double cutoff = handles_[k]->colvar().field.cutoff();
    LAMMPS_NS::utils::logmesg(
        lmp_,
        fmt::format("{}: device {}, path {}{}, precision {}, cutoff {}, pairs {}, list memory {}\n",
                    handles_[k]->who(), device_name(placed.placement), plan.path,
                    plan.remark.empty() ? "" : " (" + plan.remark + ")",
                    plan.mixed ? "mixed" : "double",
                    cutoff == no_cutoff ? "none" : format_number(cutoff), std::llround(cost.pairs),
                    format_bytes(cost.list_bytes)));
  }
}

void Batches::forward(const std::vector<char> &wanted, Request request, bool steady)
{
  finish_all_reduces();
  require_room_for_bonds();
  if (!steady && centres_checked_at_ != lmp_->update->ntimestep)
    check_centres(is_rerun(lmp_) ? CentreCheck::rerun_frame : CentreCheck::new_members);
  on_each([&](Placed &placed) {
    placed.batch->forward(frame_for(placed, steady), wanted, request);
    log_plans(placed);
  });
  forget_mark();
}

void Batches::upload_atoms() const
{
  for (const Placed &placed : placed_)
    if (reads_kokkos_views(placed.placement)) placed.access.sync(placed.batch->needs());
}

// Those that read the atoms where LAMMPS moves them.
bool Batches::takes_marks(const Placed &placed) const
{
  return reads_kokkos_views(placed.placement) ||
         (placed.placement == Placement::cpu && !AtomAccess::atoms_are_on_gpu(lmp_));
}

void Batches::mark_positions()
{
  on_each([&](Placed &placed) {
    if (!takes_marks(placed)) return;
    if (ranks_.size() == 1)
      placed.batch->mark_positions();
    else
      placed.batch->mark_positions(placed.access.frame(placed.batch->needs()));
  });
  marked_ = true;
}

void Batches::flush()
{
  on_each([](Placed &placed) { placed.batch->flush(); });
}

const std::vector<double> &Batches::values()
{
  finish_all_reduces();
  std::fill(values_.begin(), values_.end(), 0.0);
  on_each([&](Placed &placed) {
    const std::vector<double> &part = placed.batch->values();
    std::transform(part.begin(), part.end(), values_.begin(), values_.begin(), std::plus<>());
  });
  return values_;
}

Virial Batches::backward(const std::vector<OutputAdjoint> &adjoints)
{
  finish_all_reduces();
  Virial virial{};
  on_each([&](Placed &placed) {
    Forces forces;
    placed.access.change_forces(
        [&](const AtomArray &target) { forces = placed.batch->backward(adjoints, target); });
    for (int k = 0; k < virial_size; ++k) virial[k] -= forces.virial[k];
    if (forces.points.empty() || ranks_.rank() != 0) return;
    const Virial staying = point_virial_.of_staying(forces.points, placed.access.box());
    for (int k = 0; k < virial_size; ++k) virial[k] -= staying[k];
  });
  return virial;
}

void Batches::confirm()
{
  finish_all_reduces();
  on_each([](Placed &placed) { placed.batch->confirm(); });
}

void Batches::add_per_atom(double factor, double *table, int columns)
{
  forward({1}, {true, false}, false);
  values();
  on_each([&](Placed &placed) {
    const auto from_column = [&](int column) {
      return AtomArray{{table + column}, lmp_->atom->nlocal, columns};
    };
    // The force of a negative slope is the gradient.
    placed.batch->backward({{-factor}}, from_column(0));
    if (columns > 3) placed.batch->add_field(0, from_column(3));
    if (columns > 4) placed.batch->add_weights(0, from_column(4));
  });
}

} // namespace gpucoord
