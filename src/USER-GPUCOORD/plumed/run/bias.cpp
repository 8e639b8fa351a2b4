#include "plumed/run/bias.h"

#include "bias/temporary_folder.h"
#include "core/failure.h"
#include "plumed/run/checks.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace gpucoord {
namespace {

// PLUMED applies a force on the energy by scaling the caller's forces and virial. A marker this
// large, in an entry of the virial that LAMMPS doesn't use, brings back just the factor.
constexpr double marker = 0x1p200;

// Sorting the atoms for a new run changes the order of sums, and so their last digits.
constexpr double rounding = 1e-11;

bool nearly_equal(double a, double b) { return std::abs(a - b) <= rounding * std::abs(a); }

} // namespace

PlumedSettings parse_plumed(Arguments in)
{
  PlumedSettings settings;
  // fix plumed's keywords come in any order.
  const bool file_is_first = !in.next_starts_with("plumedfile") && !in.next_starts_with("outfile");
  if (file_is_first) settings.file = in.word("PLUMED's input file");
  const auto add_compute = [&] {
    const std::string id = in.compute_id("the variable");
    if (std::count(settings.computes.begin(), settings.computes.end(), id) != 0)
      throw Failure("c_" + id + " is repeated");
    settings.computes.push_back(id);
  };
  while (!in.done()) {
    if (in.next_starts_with("c_")) {
      add_compute();
      continue;
    }
    if (settings.print.read(in)) continue;
    const std::string key = in.keyword();
    if (key == "plumedfile" && file_is_first) throw Failure("PLUMED's input file is given twice");
    if (key == "plumedfile")
      settings.file = in.word(key);
    else if (key == "takeover")
      settings.takeover = static_cast<Takeover>(in.choice(key, {"auto", "all", "none"}));
    else if (key == "outfile")
      settings.log = in.word(key);
    else if (key == "temp")
      settings.temperature = in.positive(key);
    else if (key == "restart")
      settings.restart = in.yes_or_no(key);
    else if (key == "atoms")
      settings.atoms = in.yes_or_no(key);
    else if (key == "replicas")
      settings.replicas = in.yes_or_no(key);
    else if (settings.file.empty()) // A name that only starts like a keyword.
      settings.file = key;
    else
      throw Failure("unknown keyword '" + key + "'");
  }
  if (settings.file.empty()) throw Failure("missing value for PLUMED's input file");
  return settings;
}

void check_plumed_input(const PlumedSettings &settings, const PlumedInput &input)
{
  refuse_typos(input);
  if (settings.atoms == false && !input.needs_atoms.empty())
    throw Failure(input.needs_atoms + " in " + settings.file +
                  " needs atoms, the box or the energy: leave out 'atoms no'");
  if (settings.restart && input.restart && *settings.restart != *input.restart)
    throw Failure("keyword 'restart' contradicts RESTART in " + settings.file);
  refuse_atomic_derivatives(input);
}

void PlumedBias::Outcome::make_room(const Wants &wants)
{
  slopes.resize(wants.variable.size());
  forces.resize(wants.atom_ids.size());
  adjoints.resize(wants.array_sizes.size());
  for (std::size_t k = 0; k < adjoints.size(); ++k) adjoints[k].resize(wants.array_sizes[k]);
}

void PlumedBias::Outcome::pack(std::vector<double> &numbers) const
{
  numbers = {energy, force_factor, stop ? 1.0 : 0.0};
  numbers.insert(numbers.end(), virial.begin(), virial.end());
  numbers.insert(numbers.end(), slopes.begin(), slopes.end());
  for (const Vec3d &force : forces) numbers.insert(numbers.end(), {force.x, force.y, force.z});
  for (const std::vector<double> &array : adjoints)
    numbers.insert(numbers.end(), array.begin(), array.end());
}

void PlumedBias::Outcome::unpack(const std::vector<double> &numbers)
{
  auto next = numbers.begin();
  energy = *next++;
  force_factor = *next++;
  stop = *next++ != 0;
  for (double &entry : virial) entry = *next++;
  for (double &slope : slopes) slope = *next++;
  for (Vec3d &force : forces) force = {*next++, *next++, *next++};
  for (std::vector<double> &array : adjoints)
    for (double &adjoint : array) adjoint = *next++;
}

PlumedBias::PlumedBias(std::unique_ptr<PlumedInstance> instance, const PlumedSettings &settings,
                       const Rewriting &rewriting, const std::optional<std::string> &text,
                       MdSystem system)
    : system_(std::move(system)), factors_(measure_units(rewriting.input, system_)),
      atom_count_(static_cast<std::int64_t>(system_.mass.size())), gradients_(rewriting.gradients),
      first_feed_(settings.computes.size()), sites_(rewriting, factors_.length_to_plumed),
      position_(atom_count_ + rewriting.further_atoms), force_(position_.size()),
      has_committor_(rewriting.input.can_stop), instance_(std::move(instance))
{
  require_modules(rewriting.input, plumed_);
  add_slots(settings, rewriting);
  wants_.variable.resize(slots_.size() + rewriting.exports().size());
  outcome_.slopes.resize(wants_.variable.size());
  system_.mass.resize(position_.size(), 1);
  system_.charge.resize(position_.size());

  system_.tell(plumed_);
  if (!settings.log.empty()) plumed_.command("setLogFile", (settings.log + system_.suffix).c_str());
  const auto atom_count = static_cast<int>(position_.size());
  plumed_.command("setNatoms", &atom_count);
  plumed_.command("setTimestep", &system_.timestep);
  if (settings.temperature) {
    thermal_energy_ = system_.boltzmann * *settings.temperature;
    plumed_.command("setKbT", &thermal_energy_);
  }
  const int restart = settings.restart.value_or(false) ? 1 : 0;
  plumed_.command("setRestart", &restart);
  // The input must be read within "init": later, PLUMED 2.10 leaves ENERGY in the wrong unit.
  // The suffix of its files is set as MPI between partitions would set it.
  std::optional<TemporaryFolder> folder;
  std::string file = settings.file;
  if (text) {
    file = folder.emplace().path() / "plumed.dat";
    std::ofstream copy(file);
    if (!system_.suffix.empty()) copy << "_SET_SUFFIX " << system_.suffix << '\n';
    if (!(copy << *text << std::flush)) throw Failure("can't write " + file + ": set TMPDIR");
  }
  plumed_.command("setPlumedDat", file.c_str());
  plumed_.command_that_loads("init");
  if (!rewriting.files.empty())
    sites_.open_files(rewriting, system_.suffix, rewriting.input.restart.value_or(restart != 0),
                      system_.timestep * time_to_plumed(rewriting.input, system_));

  // PLUMED 2.10 reads the box only for an action that asks for it, which RESET_CELL doesn't.
  const std::vector<PlumedAction> &actions = rewriting.input.actions;
  if (std::any_of(actions.begin(), actions.end(),
                  [](const PlumedAction &action) { return action.name == "RESET_CELL"; }))
    for (const char *line :
         {"_gpucoord_box: VOLUME", "UPDATE_IF ARG=_gpucoord_box", "UPDATE_IF END"})
      plumed_.command("readInputLine", line);
}

void PlumedBias::obey(const PlumedOrder &order, const Given *given)
{
  using Kind = PlumedOrder::Kind;
  if (order.kind == Kind::prepare) prepare(order.argument);
  if (order.kind == Kind::activate) activate(order.argument);
  if (order.kind == Kind::set_step) set_step(order.argument);
  if (order.kind == Kind::calculate && given != nullptr) calculate(*given);
  if (order.kind == Kind::update) update(order.argument != 0);
  if (order.kind == Kind::run_final_jobs) plumed_.command("runFinalJobs");
}

void PlumedBias::use_one_thread()
{
  const int one = 1;
  plumed_.command("setNumOMPthreads", &one);
}

void PlumedBias::add_slots(const PlumedSettings &settings, const Rewriting &rewriting)
{
  for (std::size_t k = 0; k < settings.computes.size(); ++k) {
    const std::string &id = settings.computes[k];
    if (system_.dimensions[k] == Dimension::mixed &&
        std::abs(factors_.length_to_plumed - 1) > 1e-12)
      throw Failure("c_" + id + " adds distances to counts, so " + settings.file +
                    " must use LAMMPS's length unit: set UNITS LENGTH there");
    Feed feed;
    feed.name = rewriting.renamed.count(id) != 0 ? rewriting.renamed.at(id) : id;
    feed.factor = system_.dimensions[k] == Dimension::length ? factors_.length_to_plumed : 1;
    slots_.push_back({rewriting.input.extra_cvs.count(id) != 0, feed});
  }
  for (const Feed &feed : rewriting.feeds) slots_.push_back({true, feed});
  for (const std::size_t feed : gradients_.feeds)
    for (std::size_t term = 0; term < gradients_.terms(); ++term)
      gradient_slots_.push_back({true,
                                 {GradientPlan::slope_name(feed, term),
                                  rewriting.feeds[feed].factor / factors_.length_to_plumed}});
}

void PlumedBias::set_step(std::int64_t step)
{
  step_ = step;
  plumed_.command("setStepLong", &step_);
}

// PLUMED keeps them, and 2.10 searches all its actions for each.
void PlumedBias::give_pointers()
{
  for (std::vector<Slot> *slots : {&slots_, &gradient_slots_})
    for (Slot &slot : *slots) {
      if (!slot.used) continue;
      plumed_.command("setExtraCV " + slot.feed.name, &slot.value);
      plumed_.command("setExtraCVForce " + slot.feed.name, &slot.force);
    }
  sites_.give_pointers(plumed_);
}

void PlumedBias::activate(std::int64_t step)
{
  set_step(step);
  plumed_.command("setStopFlag", &stop_flag_);
  if (!std::exchange(has_pointers_, true)) give_pointers();
  plumed_.command("prepareDependencies");
  stop_flag_ = 0; // PLUMED 2.10 raises it here on every step that has no active action.
}

void PlumedBias::prepare(std::int64_t step)
{
  activate(step);
  for (std::size_t k = 0; k < slots_.size(); ++k)
    wants_.variable[k] = slots_[k].used && plumed_.query<int>(slots_[k].is_needed) != 0 ? 1 : 0;
  if (!position_.empty()) list_wanted_atoms();
  wants_.variable.resize(slots_.size());
  sites_.add_wants(plumed_, step, further_ids_, wants_.variable);
  wants_.array_sizes = sites_.wanted_sizes();
}

void PlumedBias::list_wanted_atoms()
{
  wants_.energy = plumed_.query<int>("isEnergyNeeded") != 0;
  wants_.atom_ids.resize(plumed_.query<int>("createFullList"));
  const auto *index = plumed_.query<const int *>("getFullList");
  for (std::int64_t &id : wants_.atom_ids) id = *index++ + 1;
  plumed_.command("clearFullList");
  if (static_cast<std::int64_t>(position_.size()) == atom_count_) return;
  std::vector<std::int64_t> &ids = wants_.atom_ids;
  std::sort(ids.begin(), ids.end());
  const auto further = std::upper_bound(ids.begin(), ids.end(), atom_count_);
  further_ids_.assign(further, ids.end());
  ids.erase(further, ids.end());
}

bool PlumedBias::has_calculated(const Given &given) const
{
  if (calculated_step_ != step_) return false;
  for (std::size_t k = 0; k < slots_.size(); ++k)
    if (wants_.variable[k] != 0 &&
        !nearly_equal(slots_[k].value, slots_[k].converted(given.values[k])))
      return false;
  // An array is known by its sum.
  if (std::count(wants_.variable.begin() + static_cast<std::ptrdiff_t>(slots_.size()),
                 wants_.variable.end(), 1) != 0 &&
      !std::equal(given.values.begin(), given.values.end(), calculated_values_.begin(),
                  nearly_equal))
    return false;
  if (position_.empty()) return true;

  if (wants_.atom_ids != calculated_ids_ ||
      !nearly_equal(potential_energy_, given.potential_energy))
    return false;
  const Vec3d size = given.box.bounding_size();
  const auto negligible = [&](const Vec3d &d) {
    return dot(d, d) <= rounding * rounding * dot(size, size);
  };
  for (int k = 0; k < 3; ++k)
    if (!negligible(cell_[k] - given.box.edge[k])) return false;
  const Lattice lattice = Lattice::of(given.box);
  for (std::size_t k = 0; k < calculated_ids_.size(); ++k) {
    const Vec3d shift = position_[calculated_ids_[k] - 1] - given.positions[k];
    if (!negligible(shift - lattice.nearby_vector(shift))) return false;
  }
  return true;
}

void PlumedBias::update(bool checkpoint)
{
  const int flag = checkpoint ? 1 : 0;
  plumed_.command("doCheckPoint", &flag);
  plumed_.command("update");
  sites_.write_files();
  if (stop_flag_ != 0) flag_raised_ = true;
}

void PlumedBias::calculate(const Given &given)
{
  calculated_step_.reset();
  for (std::size_t k = 0; k < slots_.size(); ++k) {
    slots_[k].value = slots_[k].converted(given.values[k]);
    slots_[k].force = 0;
  }
  hand_over_gradients(given);
  sites_.hand_over(given.box, position_, force_);
  if (!position_.empty()) hand_over_atoms(given);
  plumed_.command("shareData");
  if (wants_.energy) plumed_.command("setEnergy", &potential_energy_);
  plumed_.command("performCalcNoUpdate");
  outcome_.energy = plumed_.query<double>("getBias");
  // The flag never falls again, so it can stand for only one stop.
  outcome_.stop =
      has_committor_ ? stops_.asked() : flag_raised_ && !std::exchange(flag_obeyed_, true);
  for (std::size_t k = 0; k < slots_.size(); ++k)
    outcome_.slopes[k] = -slots_[k].force * factors_.force_to_md * slots_[k].feed.factor;
  outcome_.adjoints = sites_.adjoints(force_, factors_.force_to_md);
  for (std::size_t k = 0; k < outcome_.adjoints.size(); ++k) {
    const std::vector<double> &adjoints = outcome_.adjoints[k];
    if (!std::isfinite(std::accumulate(adjoints.begin(), adjoints.end(), 0.0)))
      throw Failure("the bias force is not a finite number");
    outcome_.slopes[slots_.size() + k] =
        std::any_of(adjoints.begin(), adjoints.end(), [](double one) { return one != 0; }) ? 1 : 0;
  }
  take_off_own_forces(given);
  if (!position_.empty()) take_back_forces();
  calculated_values_ = given.values;
  calculated_step_ = step_;
  calculated_ids_ = wants_.atom_ids;
}

void PlumedBias::hand_over_atoms(const Given &given)
{
  for (std::size_t k = 0; k < wants_.atom_ids.size(); ++k) {
    position_[wants_.atom_ids[k] - 1] = given.positions[k];
    // With a force on the energy, PLUMED 2.9 leaves old forces on atoms that it hasn't asked for.
    force_[wants_.atom_ids[k] - 1] = {};
  }
  std::copy_n(given.box.edge, 3, cell_);
  for (double (&row)[3] : virial_) std::fill_n(row, 3, 0.0);
  virial_[1][0] = marker;
  potential_energy_ = given.potential_energy;
  plumed_.command("setPositions", position_.data());
  plumed_.command("setBox", cell_);
  plumed_.command("setForces", force_.data());
  plumed_.command("setVirial", virial_);
  plumed_.command("setMasses", system_.mass.data());
  plumed_.command("setCharges", system_.charge.data());
}

void PlumedBias::hand_over_gradients(const Given &given)
{
  for (std::size_t k = 0; k < gradient_slots_.size(); ++k)
    gradient_slots_[k].value =
        given.short_gradients.empty() ? 0 : gradient_slots_[k].converted(given.short_gradients[k]);
}

void PlumedBias::take_off_virial(std::size_t atom, const Vec3d &force)
{
  for (int row = 0; row < 3; ++row)
    for (int column = row; column < 3; ++column)
      virial_[row][column] += position_[atom][row] * force[column];
}

// The engine exerts the forces of the stand-ins, so PLUMED's on their atoms must go.
void PlumedBias::take_off_own_forces(const Given &given)
{
  for (const std::int64_t id : further_ids_) take_off_virial(id - 1, force_[id - 1]);
  for (std::size_t k = 0; k < given.short_gradients.size(); ++k) {
    const std::size_t term = k % gradients_.terms();
    const double slope = outcome_.slopes[first_feed_ + gradients_.feeds[k / gradients_.terms()]];
    const Vec3d force =
        unit_vector(static_cast<int>(term % 3)) * (-slope * given.short_gradients[k]);
    const std::size_t atom = gradients_.atoms[term / 3] - 1;
    force_[atom] -= force;
    take_off_virial(atom, force);
  }
}

void PlumedBias::take_back_forces()
{
  outcome_.forces.clear();
  for (const std::int64_t id : wants_.atom_ids) {
    outcome_.forces.push_back(force_[id - 1]);
    if (!is_finite(force_[id - 1]))
      throw Failure("PLUMED's force on atom " + std::to_string(id) + " is not a number");
  }
  // PLUMED's virial has the opposite sign.
  outcome_.virial = {-virial_[0][0], -virial_[1][1], -virial_[2][2],
                     -virial_[0][1], -virial_[0][2], -virial_[1][2]};
  outcome_.force_factor = virial_[1][0] / marker;
}

} // namespace gpucoord
