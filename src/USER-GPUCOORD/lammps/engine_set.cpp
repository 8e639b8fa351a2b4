#include "lammps/engine_set.h"

#include "colvar/traits.h"
#include "lammps/errors.h"
#include "lammps/run_kind.h"

#include "atom.h"
#include "update.h"
#include "utils.h"

#include <cstring>
#include <set>

namespace gpucoord {

EngineSet::EngineSet(LAMMPS_NS::LAMMPS *lmp, std::vector<Combination> outputs, bool per_site)
    : lmp_(lmp), ranks_(lmp->world), outputs_(std::move(outputs)), per_site_(per_site),
      point_virial_(lmp)
{
  for (int output = 0; output < output_count(); ++output) {
    for (const Addend &addend : outputs_[output]) {
      const auto [entry, is_new] = number_.emplace(addend.handle.get(), handles_.size());
      if (is_new) handles_.push_back(addend.handle);
      slots_.resize(handles_.size());
      if (outputs_[output].size() == 1 && addend.coefficient == 1)
        slots_[entry->second].output = output;
    }
  }
  for (std::size_t k = 0; k < handles_.size(); ++k) {
    if (slots_[k].output >= 0) continue;
    slots_[k].output = output_count();
    outputs_.push_back({{handles_[k], 1}});
  }
  values_.resize(outputs_.size());
  who_ = handles_.size() == 1 ? handles_.front()->who() : "Compute gpucoord";
  for (const auto &handle : handles_) {
    const double reach = handle->is_compute ? bond_reach(handle->colvar().field.chain) : 0;
    if (reach > longest_bonds_.reach) longest_bonds_ = {reach, handle.get()};
  }
  make_engines();
}

void EngineSet::make_engines()
{
  placed_.clear();
  in_one_place_.clear();
  collectively(lmp_, who_, ranks_, [&] {
    for (const auto &handle : handles_) handle->hold_masses(ranks_);
    const std::vector<Placement> placements = place(lmp_, handles_, ranks_);
    for (const Placement placement : std::set(placements.begin(), placements.end()))
      make_engine(placement, placements);
    ranks_.agree();
  });
  for (const Combination &output : outputs_) {
    const auto place_of = [&](const Addend &addend) {
      return slots_[number_[addend.handle.get()]].placed;
    };
    in_one_place_.push_back(std::all_of(output.begin(), output.end(), [&](const Addend &addend) {
      return place_of(addend) == place_of(output.front());
    }));
  }
}

void EngineSet::make_engine(Placement placement, const std::vector<Placement> &placements)
{
  PlacedEngine placed{placement, AtomAccess(lmp_, reads_kokkos_views(placement)), {}, nullptr};
  placed.access.init();
  std::vector<Colvar> colvars;
  for (std::size_t k = 0; k < handles_.size(); ++k) {
    if (placements[k] != placement) continue;
    slots_[k].placed = placed_.size();
    slots_[k].colvar = static_cast<int>(colvars.size());
    placed.handles.push_back(static_cast<int>(k));
    slots_[k].chained = handles_[k]->chained.size();
    colvars.push_back(handles_[k]->to_evaluate());
    colvars.back().per_site = per_site_;
  }
  std::vector<std::vector<Weighted>> outputs(outputs_.size());
  for (std::size_t output = 0; output < outputs.size(); ++output) {
    for (const Addend &addend : outputs_[output]) {
      const int k = number_[addend.handle.get()];
      if (placements[k] == placement)
        outputs[output].push_back({slots_[k].colvar, addend.coefficient});
    }
  }
  placed.engine =
      std::make_unique<Engine>(make_backend(lmp_, placement, ranks_), ranks_, colvars, outputs);
  placed_.push_back(std::move(placed));
}

template <class Work> void EngineSet::on_each(const Work &work)
{
  for (PlacedEngine &placed : placed_) {
    collectively(lmp_, who_, ranks_, [&] {
      try {
        work(placed);
      } catch (const ColvarFailure &failure) {
        raise(lmp_, handles_[placed.handles[failure.colvar]]->who(), failure);
      }
    });
  }
}

int EngineSet::output_of(const ColvarHandle &handle) const
{
  const auto found = number_.find(&handle);
  return found != number_.end() ? slots_[found->second].output : -1;
}

double EngineSet::host_bytes() const
{
  const bool on_host = !placed_.empty() && placed_.front().placement == Placement::cpu;
  return on_host ? static_cast<double>(placed_.front().engine->backend().bytes()) : 0;
}

bool EngineSet::is_well_placed()
{
  const std::vector<Placement> placements =
      collectively(lmp_, who_, ranks_, [&] { return place(lmp_, handles_, ranks_); });
  for (std::size_t k = 0; k < handles_.size(); ++k)
    if (placements[k] != placed_[slots_[k].placed].placement) return false;
  return true;
}

Frame EngineSet::frame_for(PlacedEngine &placed, bool steady)
{
  if (!placed.engine->parameters().empty()) {
    std::map<std::string, double> by_name;
    for (const int k : placed.handles) {
      const EqualVariables &point = handles_[k]->point;
      for (std::size_t c = 0; c < point.names().size(); ++c)
        by_name[point.names()[c]] = point.values()[c];
    }
    parameters_.clear();
    for (const std::string &name : placed.engine->parameters())
      parameters_.push_back(by_name[name]);
    placed.engine->set_parameters(parameters_);
  }
  Frame frame = placed.access.frame(placed.engine->needs());
  frame.steady = steady;
  // KOKKOS may convert positions to float on its stream at any time.
  frame.marked = marked_ && takes_marks(placed) && !frame.atoms.position.values.single;
  return frame;
}

void EngineSet::warn_of_cost(const ColvarHandle &handle, double pairs, double sites) const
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

void EngineSet::finish_all_reduces()
{
  on_each([&](PlacedEngine &placed) {
    if (placed.engine->all_reduce_is_pending())
      placed.engine->finish_all_reduce([&] { return frame_for(placed, false); });
  });
}

void EngineSet::check_centres(CentreCheck check)
{
  centres_checked_at_ = lmp_->update->ntimestep;
  mend_split_centres(lmp_, handles_, ranks_, check);
  for (std::size_t k = 0; k < handles_.size(); ++k)
    if (slots_[k].chained != handles_[k]->chained.size()) return make_engines();
}

// A neighbour counts once, so none may be within reach in two images.
void EngineSet::require_room_for_bonds() const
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

void EngineSet::set_up()
{
  finish_all_reduces();
  check_centres(CentreCheck::set_up);
  point_virial_.set_up(AtomAccess(lmp_, false).box());
  on_each([&](PlacedEngine &placed) {
    placed.access.init();
    const std::vector<double> pairs = placed.engine->estimate_pairs(frame_for(placed, false));
    for (int colvar = 0; colvar < static_cast<int>(pairs.size()); ++colvar) {
      const Engine::Sides sides = placed.engine->sides(colvar);
      warn_of_cost(*handles_[placed.handles[colvar]], pairs[colvar], sides.more);
    }
  });
  // The user may well end a run that has been warned of.
  LAMMPS_NS::utils::flush_buffers(lmp_);
  for (Slot &slot : slots_) slot.logged_path = "";
  forward(std::vector<char>(outputs_.size(), 1), {}, false);
  values();
}

bool EngineSet::has_no_pair_in_reach(const ColvarHandle &handle) const
{
  const Field &field = handle.colvar().field;
  if (field.distance || field.function.shape.formula != nullptr) return false;
  const Slot &slot = slots_[number_.at(&handle)];
  const Engine &engine = *placed_[slot.placed].engine;
  // An order parameter can be small for a good reason, but hardly zero, unless it has weights.
  if (field.is_order_parameter())
    return !field.chain.has_weights(field.chain.size() - 1) && engine.array_total(slot.colvar) == 0;
  // What a function leaves of a pair that is several times too far apart. With a cutoff, one real
  // pair is enough, however many sites have none.
  constexpr double next_to_nothing = 1e-3;
  const double least = next_to_nothing * std::max(engine.sides(slot.colvar).fewer, 1.0);
  return engine.array_total(slot.colvar) <
         (field.cutoff() == no_cutoff ? least : std::min(least, 0.5));
}

// Once a run, and again if the path changes.
void EngineSet::log_plans(PlacedEngine &placed)
{
  const long plans = placed.engine->counts().plans;
  if (std::exchange(placed.logged_plan, plans) == plans) return;
  for (const int k : placed.handles) {
    Slot &slot = slots_[k];
    const Plan plan = placed.engine->plan(slot.colvar);
    if (slot.logged_path == nullptr || std::strcmp(slot.logged_path, plan.path) == 0) continue;
    slot.logged_path = plan.path;
    const Cost cost = placed.engine->cost(slot.colvar);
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

void EngineSet::forward(const std::vector<char> &wanted, Request request, bool steady)
{
  finish_all_reduces();
  require_room_for_bonds();
  if (!steady && centres_checked_at_ != lmp_->update->ntimestep)
    check_centres(is_rerun(lmp_) ? CentreCheck::rerun_frame : CentreCheck::new_members);
  on_each([&](PlacedEngine &placed) {
    placed.engine->forward(frame_for(placed, steady), wanted, request);
    log_plans(placed);
  });
  forget_mark();
}

void EngineSet::upload_atoms() const
{
  for (const PlacedEngine &placed : placed_)
    if (reads_kokkos_views(placed.placement)) placed.access.sync(placed.engine->needs());
}

// Those that read the atoms where LAMMPS moves them.
bool EngineSet::takes_marks(const PlacedEngine &placed) const
{
  return reads_kokkos_views(placed.placement) ||
         (placed.placement == Placement::cpu && !AtomAccess::atoms_are_on_gpu(lmp_));
}

void EngineSet::mark_positions()
{
  on_each([&](PlacedEngine &placed) {
    if (!takes_marks(placed)) return;
    if (ranks_.size() == 1)
      placed.engine->mark_positions();
    else
      placed.engine->mark_positions(placed.access.frame(placed.engine->needs()));
  });
  marked_ = true;
}

void EngineSet::flush()
{
  on_each([](PlacedEngine &placed) { placed.engine->flush(); });
}

const std::vector<double> &EngineSet::values()
{
  finish_all_reduces();
  std::fill(values_.begin(), values_.end(), 0.0);
  on_each([&](PlacedEngine &placed) {
    const std::vector<double> &part = placed.engine->values();
    std::transform(part.begin(), part.end(), values_.begin(), values_.begin(), std::plus<>());
  });
  return values_;
}

Virial EngineSet::backward(const std::vector<OutputAdjoint> &adjoints)
{
  finish_all_reduces();
  Virial virial{};
  on_each([&](PlacedEngine &placed) {
    Forces forces;
    placed.access.change_forces(
        [&](const AtomArray &target) { forces = placed.engine->backward(adjoints, target); });
    for (int k = 0; k < virial_size; ++k) virial[k] -= forces.virial[k];
    if (forces.points.empty() || ranks_.rank() != 0) return;
    const Virial staying = point_virial_.of_staying(forces.points, placed.access.box());
    for (int k = 0; k < virial_size; ++k) virial[k] -= staying[k];
  });
  return virial;
}

void EngineSet::confirm()
{
  finish_all_reduces();
  on_each([](PlacedEngine &placed) { placed.engine->confirm(); });
}

void EngineSet::add_per_atom(double factor, double *table, int columns)
{
  forward({1}, {true, false}, false);
  values();
  on_each([&](PlacedEngine &placed) {
    const auto from_column = [&](int column) {
      return AtomArray{{table + column}, lmp_->atom->nlocal, columns};
    };
    // The force of a negative slope is the gradient.
    placed.engine->backward({{-factor}}, from_column(0));
    if (columns > 3) placed.engine->add_field(0, from_column(3));
    if (columns > 4) placed.engine->add_weights(0, from_column(4));
  });
}

} // namespace gpucoord
