#include "lammps/engine_set.h"

#include "lammps/errors.h"
#include "lammps/run_command.h"

#include "atom.h"
#include "domain.h"
#include "ops/coordination.h"
#include "update.h"

#include <algorithm>
#include <cstring>

namespace gpucoord {
namespace {

// A warning, or nothing if so many pairs are no surprise.
std::string cost_warning(const Colvar &colvar, double pairs, double sites)
{
  constexpr double cheap = 1e7; // About 10 ms on one core.
  // A site in water has a tenth of this at the longest usual cutoffs.
  constexpr double crowd = 3000;
  if (pairs <= cheap || colvar.traits().own.listed_pairs != 0) return "";
  const std::string visits = format_number(pairs) + " pairs are visited on each step";
  if (colvar.cutoff() != no_cutoff) {
    if (pairs <= crowd * sites) return "";
    return "about " + visits + ", " + format_number(std::round(pairs / sites)) +
           " for each site. Check that the cutoff of " + format_number(colvar.cutoff()) +
           " is meant, and is in LAMMPS's units";
  }
  const auto *count = colvar.graph.as<Coordination>(colvar.graph.last());
  if (count == nullptr || !colvar.is_plain() || colvar.traits().has_formula) return "all " + visits;
  Switch cut = count->function;
  cut.cutoff = cut.cutoff_for(0.001);
  return "with no cutoff, all " + visits + ". 'tolerance 0.001' would imply a cutoff of " +
         format_number(cut.reach());
}

} // namespace

EngineSet::EngineSet(LAMMPS_NS::LAMMPS *lmp, std::vector<Combination> outputs, bool per_site)
    : lmp_(lmp), ranks_(lmp->world), outputs_(std::move(outputs)), per_site_(per_site),
      point_virial_(lmp)
{
  for (std::size_t output = 0; output < outputs_.size(); ++output) {
    for (const auto &[handle, coefficient] : outputs_[output]) {
      if (slots_.try_emplace(handle.get()).second) handles_.push_back(handle);
      if (outputs_[output].size() == 1 && coefficient == 1)
        slots_[handle.get()].output = static_cast<int>(output);
    }
  }
  for (const auto &handle : handles_) {
    if (int &output = slots_[handle.get()].output; output < 0) {
      output = static_cast<int>(outputs_.size());
      outputs_.push_back({{handle, 1}});
    }
    const double reach = handle->is_compute ? handle->colvar().traits().bond_reach : 0;
    if (reach > bond_reach_) furthest_reaching_ = handle.get();
    bond_reach_ = std::max(bond_reach_, reach);
  }
  who_ = handles_.size() == 1 ? handles_.front()->who() : "Compute gpucoord";
  make_engines();
}

std::vector<EngineSet::Home> EngineSet::find_homes()
{
  const std::vector<Placement> placements = place(lmp_, handles_, ranks_);
  std::vector<Home> homes;
  for (std::size_t k = 0; k < handles_.size(); ++k) {
    const Images images = handles_[k]->colvar().images;
    homes.emplace_back(placements[k], images == Images::all && lmp_->domain->nonperiodic == 0
                                          ? Images::as_in_box
                                          : images);
  }
  return homes;
}

void EngineSet::make_engines()
{
  engines_.clear();
  forget_mark();
  collectively(lmp_, who_, ranks_, [&] {
    for (const auto &handle : handles_) handle->hold_masses(ranks_);
    const std::vector<Home> homes = find_homes();
    for (std::size_t k = 0; k < handles_.size(); ++k) slots_[handles_[k].get()].home = homes[k];
    for (const Home &home : std::set(homes.begin(), homes.end()))
      engines_.emplace(home, make_engine(home));
    ranks_.agree();
  });
  in_one_engine_.clear();
  for (const Combination &output : outputs_)
    in_one_engine_.push_back(std::all_of(output.begin(), output.end(), [&](const Addend &addend) {
      return slots_[addend.handle.get()].home == slots_[output[0].handle.get()].home;
    }));
}

EngineSet::PlacedEngine EngineSet::make_engine(const Home &home)
{
  const Placement placement = home.first;
  PlacedEngine placed{placement, AtomAccess(lmp_, reads_kokkos_views(placement))};
  placed.access.init();
  std::vector<Colvar> colvars;
  for (const auto &handle : handles_) {
    Slot &slot = slots_[handle.get()];
    if (slot.home != home) continue;
    slot.colvar = static_cast<int>(colvars.size());
    slot.chained = handle->chained.size();
    placed.handles.push_back(handle);
    colvars.push_back(handle->to_evaluate());
    colvars.back().per_site = per_site_;
    colvars.back().images = home.second;
  }
  std::vector<std::vector<Weighted>> outputs(outputs_.size());
  for (std::size_t output = 0; output < outputs.size(); ++output)
    for (const auto &[handle, coefficient] : outputs_[output])
      if (const Slot &slot = slots_[handle.get()]; slot.home == home)
        outputs[output].push_back({slot.colvar, coefficient});
  placed.engine =
      std::make_unique<Engine>(make_backend(lmp_, placement, ranks_), ranks_, colvars, outputs);
  return placed;
}

template <class Work> void EngineSet::on_each(const Work &work)
{
  for (auto &entry : engines_)
    collectively(lmp_, who_, ranks_, [&] {
      try {
        work(entry.second);
      } catch (const ColvarFailure &failure) {
        raise(lmp_, entry.second.handles[failure.colvar]->who(), failure);
      }
    });
}

double EngineSet::host_bytes() const
{
  double bytes = 0;
  for (const auto &[home, placed] : engines_)
    if (placed.placement == Placement::cpu)
      bytes += static_cast<double>(placed.engine->backend().bytes());
  return bytes;
}

bool EngineSet::has_own_streams() const
{
  return std::all_of(engines_.begin(), engines_.end(), [](const auto &entry) {
    return entry.second.placement == Placement::gpu_with_atoms;
  });
}

double EngineSet::rows_of_pairs() const
{
  double rows = 0;
  for (const auto &[home, placed] : engines_) rows += placed.engine->rows_of_pairs();
  return rows;
}

bool EngineSet::is_well_placed()
{
  const std::vector<Home> homes = collectively(lmp_, who_, ranks_, [&] { return find_homes(); });
  for (std::size_t k = 0; k < handles_.size(); ++k)
    if (homes[k] != slots_[handles_[k].get()].home) return false;
  return true;
}

Frame EngineSet::frame_for(PlacedEngine &placed, bool steady)
{
  if (!placed.engine->parameters().empty()) {
    std::map<std::string, double> by_name;
    for (const auto &handle : placed.handles)
      for (std::size_t k = 0; k < handle->point.names().size(); ++k)
        by_name[handle->point.names()[k]] = handle->point.values()[k];
    std::vector<double> parameters;
    for (const std::string &name : placed.engine->parameters()) parameters.push_back(by_name[name]);
    placed.engine->set_parameters(parameters);
  }
  Frame frame = placed.access.frame(placed.engine->needs());
  frame.steady = steady;
  // KOKKOS may convert positions to float on its stream at any time.
  frame.marked = marked_ && takes_marks(placed) && !frame.atoms.position.values.single;
  return frame;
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
  for (const auto &[handle, slot] : slots_)
    if (slot.chained != handle->chained.size()) return make_engines();
}

// A neighbour counts once, so none may be within reach in two images.
void EngineSet::require_room_for_bonds() const
{
  if (furthest_reaching_ == nullptr) return;
  const double period = Lattice::of(AtomAccess(lmp_, false).box()).shortest_period();
  if (2 * bond_reach_ <= period) return;
  raise(lmp_, furthest_reaching_->who(),
        Failure("its bonds reach " + format_number(bond_reach_) + ", but the box repeats after " +
                format_number(period) +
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
    for (int k = 0; k < static_cast<int>(pairs.size()); ++k) {
      const ColvarHandle &handle = *placed.handles[k];
      const std::string warning =
          cost_warning(handle.colvar(), pairs[k], placed.engine->site_counts(k).more);
      if (!warning.empty()) warn(lmp_, handle.who(), warning);
    }
  });
  LAMMPS_NS::utils::flush_buffers(lmp_); // The user may well end a run that has been warned of.
  for (auto &[handle, slot] : slots_) slot.logged_path = "";
  forward(std::vector<char>(outputs_.size(), 1), {}, false);
  values();
}

bool EngineSet::has_no_pair_in_reach(const ColvarHandle &handle) const
{
  const Colvar &colvar = handle.colvar();
  if (colvar.traits().own.is_length || colvar.traits().has_formula) return false;
  const Slot &slot = slots_.at(&handle);
  const Engine &engine = *engines_.at(slot.home).engine;
  // An order parameter can be small for a good reason, but hardly zero, unless it has weights.
  if (!colvar.is_plain())
    return !colvar.traits().has_weights && engine.array_total(slot.colvar) == 0;
  // What a function leaves of a pair that is several times too far apart. With a cutoff, one real
  // pair is enough, however many sites have none.
  constexpr double next_to_nothing = 1e-3;
  const double least = next_to_nothing * std::max(engine.site_counts(slot.colvar).fewer, 1.0);
  return engine.array_total(slot.colvar) <
         (colvar.cutoff() == no_cutoff ? least : std::min(least, 0.5));
}

// Once a run, and again if the path changes.
void EngineSet::log_plans(PlacedEngine &placed)
{
  const long plans = placed.engine->counts().plans;
  if (std::exchange(placed.logged_plan, plans) == plans) return;
  for (const auto &handle : placed.handles) {
    Slot &slot = slots_[handle.get()];
    const Plan plan = placed.engine->plan(slot.colvar);
    if (slot.logged_path == nullptr || std::strcmp(slot.logged_path, plan.path) == 0) continue;
    slot.logged_path = plan.path;
    const Cost cost = placed.engine->cost(slot.colvar);
    if (ranks_.rank() != 0) continue;
    const double cutoff = handle->colvar().cutoff();
    LAMMPS_NS::utils::logmesg(
        lmp_, "{}: device {}, path {}{}, precision {}, cutoff {}, pairs {}, list memory {}\n",
        handle->who(), device_name(placed.placement), plan.path,
        plan.remark.empty() ? "" : " (" + plan.remark + ")", plan.mixed ? "mixed" : "double",
        cutoff == no_cutoff ? "none" : format_number(cutoff), std::llround(cost.pairs),
        format_bytes(cost.list_bytes));
  }
}

void EngineSet::take_list_counts(ListCounts &counts)
{
  for (auto &[home, placed] : engines_) {
    const NeighborCounts &now = placed.engine->counts();
    counts.from_bins += now.lists_from_bins - placed.reported.from_bins;
    counts.of_own_bins += now.lists_of_own_bins - placed.reported.of_own_bins;
    placed.reported = {now.lists_from_bins, now.lists_of_own_bins};
  }
}

void EngineSet::upload_atoms() const
{
  for (const auto &[home, placed] : engines_)
    if (reads_kokkos_views(placed.placement)) placed.access.sync(placed.engine->needs());
}

// Those that read the atoms where LAMMPS moves them.
bool EngineSet::takes_marks(const PlacedEngine &placed) const
{
  return reads_kokkos_views(placed.placement) ||
         (placed.placement == Placement::cpu && !kokkos_device(lmp_).is_gpu);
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

void EngineSet::forward(const std::vector<char> &wanted, Request request, bool steady)
{
  finish_all_reduces();
  require_room_for_bonds();
  if (!steady && centres_checked_at_ != lmp_->update->ntimestep)
    check_centres(is_rerun(lmp_) ? CentreCheck::rerun_frame : CentreCheck::new_members);
  on_each([&](PlacedEngine &placed) {
    // Only a GPU that has the atoms does that work while the host does other.
    Request own = request;
    if (!reads_kokkos_views(placed.placement)) own.starts_at_once = own.anticipates = false;
    placed.engine->forward(frame_for(placed, steady), wanted, own);
    log_plans(placed);
  });
  forget_mark();
}

void EngineSet::anticipate()
{
  on_each([](PlacedEngine &placed) {
    if (reads_kokkos_views(placed.placement)) placed.engine->anticipate();
  });
}

void EngineSet::flush()
{
  on_each([](PlacedEngine &placed) { placed.engine->flush(); });
}

const std::vector<double> &EngineSet::values()
{
  finish_all_reduces();
  values_.assign(outputs_.size(), 0);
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

std::vector<Vec3d> EngineSet::gradient(int output)
{
  std::vector<OutputAdjoint> adjoints(outputs_.size());
  adjoints[output].slope = -1; // The force of a negative slope is the gradient.
  // A rank without atoms still needs an address.
  std::vector<Vec3d> gradient(lmp_->atom->nlocal + 1);
  on_each([&](PlacedEngine &placed) {
    placed.engine->backward(adjoints, {{gradient.data()}, lmp_->atom->nlocal});
  });
  gradient.pop_back();
  return gradient;
}

void EngineSet::confirm()
{
  finish_all_reduces();
  on_each([](PlacedEngine &placed) { placed.engine->confirm(); });
}

void EngineSet::add_value(const Combination &combination, double &sum)
{
  std::vector<char> wanted(outputs_.size());
  for (const Addend &addend : combination) wanted[slots_.at(addend.handle.get()).output] = 1;
  forward(wanted, {}, false);
  values();
  for (const auto &[handle, coefficient] : combination)
    sum += coefficient * values_[slots_.at(handle.get()).output];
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
    if (columns > 3) placed.engine->add_values(0, from_column(3));
    if (columns > 4) placed.engine->add_weights(0, from_column(4));
  });
}

} // namespace gpucoord
