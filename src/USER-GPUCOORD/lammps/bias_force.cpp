#include "lammps/bias_force.h"

#include "compute_gpucoord.h"
#include "lammps/other_fixes.h"
#include "lammps/run_command.h"

namespace gpucoord {
namespace {

using namespace LAMMPS_NS;

Dimension dimension_of(const Combination &variable)
{
  const auto is_length = [](const Addend &addend) { return addend.handle->is_length(); };
  if (std::all_of(variable.begin(), variable.end(), is_length)) return Dimension::length;
  return std::any_of(variable.begin(), variable.end(), is_length) ? Dimension::mixed
                                                                  : Dimension::count;
}

bool runs_dynamics(const LAMMPS *lmp)
{
  return lmp->update->whichflag == 1 && lmp->update->nsteps > 0 && !is_rerun(lmp) &&
         find_fix(lmp, [](const Fix &fix) { return fix.time_integrate != 0; }) != nullptr;
}

} // namespace

BiasForce::BiasForce(LAMMPS *lmp, Fix *fix, const std::string &who, WarnOnce &warn, Arguments in,
                     bool prefer_device)
    : lmp_(lmp), fix_(fix), who_(who), warn_(warn), scheduler_(StepScheduler::of(lmp))
{
  std::vector<std::string> names;
  for (const RestraintKind &kind : restraint_kinds()) names.emplace_back(kind.name);
  names.insert(names.end(), {"plumed", "colvars"});
  const std::size_t choice = in.choice("the bias", names);
  if (names[choice] == "plumed")
    driver_ = make_plumed_driver(lmp, fix, warn, parse_plumed(in), prefer_device);
  else if (names[choice] == "colvars")
    driver_ = make_colvars_driver(lmp, who, warn, in, prefer_device);
  else
    driver_ = make_restraint_driver(lmp, warn, parse_restraint(restraint_kinds()[choice], in));
  computes_ = driver_->computes();
  for (const std::string &id : computes_) ComputeGpucoord::find(lmp, id);
  make_room(computes_.size());
  state_.gradient_of = [this](std::size_t k) {
    return scheduler_->gradient(first_output + static_cast<int>(k));
  };
  if (driver_->print().stride > 0)
    printer_ = std::make_unique<ColvarPrinter>(lmp, fix->id, *driver_, warn);
  scheduler_->add(*this);
}

void BiasForce::make_room(std::size_t variables)
{
  state_.needed.resize(variables, 1);
  state_.values.resize(variables);
  state_.slopes.resize(variables);
}

void BiasForce::init(bool inner_level)
{
  scheduler_->init();
  std::vector<Combination> variables;
  variables.reserve(computes_.size());
  for (const std::string &id : computes_)
    variables.push_back(ComputeGpucoord::find(lmp_, id).combination());
  for (Combination &own : driver_->own_variables()) variables.push_back(std::move(own));
  if (variables != variables_) scheduler_->forget_engines();
  variables_ = std::move(variables);
  make_room(variables_.size());

  std::vector<Dimension> dimensions;
  std::set<std::string> counting_computes;
  counts_.clear();
  for (std::size_t k = 0; k < variables_.size(); ++k) {
    dimensions.push_back(dimension_of(variables_[k]));
    for (const auto &[handle, coefficient] : variables_[k]) {
      if (handle->is_compute && handle->is_tied_to_box() && !driver_->change_of_frame().empty())
        warn_(driver_->change_of_frame() + " moves only PLUMED's copy of the atoms: a compute with "
                                           "a point or an axis stays in the frame of the box");
      if (coefficient == 0 || !handle->moves_in_steps()) continue;
      counts_.emplace(k, handle->who());
      if (k < computes_.size()) counting_computes.insert(computes_[k]);
    }
  }
  driver_->init(dimensions, inner_level);
  if (const std::string count = driver_->biased_count(counting_computes); !count.empty())
    check_bias_on_count(count);
}

void BiasForce::warn_of_idle_variables(const EngineSet &engines)
{
  if (std::exchange(has_looked_for_pairs_, true)) return;
  for (std::size_t k = 0; k < variables_.size(); ++k) {
    for (const Addend &addend : variables_[k]) {
      // A file's variable is called after this fix, which the warning names in any case.
      const std::string &name = addend.handle->who();
      if (engines.has_no_pair_in_reach(*addend.handle))
        warn_((k < computes_.size() ? "c_" + computes_[k] : name.substr(name.find(", ") + 2)) +
              " has no pair in reach, so a bias on it does nothing yet. Check its "
              "groups, and the unit of its lengths");
    }
  }
}

void BiasForce::check_bias_on_count(const std::string &count)
{
  if (!runs_dynamics(lmp_)) return;
  const std::string problem =
      "a bias acts on a count that changes only in steps (" + count + "), so it exerts no force";
  if (find_fix(lmp_, is_monte_carlo) == nullptr)
    throw Failure(problem + ". Bias a smooth count, such as a cluster's sum of smooth weights: see "
                            "'count weights' and 'of', or PLUMED's CLUSTER_PROPERTIES");
  warn_(problem + ", and only the Monte Carlo moves feel it");
}

double BiasForce::energy()
{
  scheduler_->finish_turns();
  return state_.energy;
}

int BiasForce::output_size() const
{
  return static_cast<int>(2 * computes_.size()) + (driver_->work() != nullptr ? 1 : 0);
}

double BiasForce::output(int index)
{
  // LAMMPS checks an index only when it is given, and the fix may have been redefined since.
  if (index < 0 || index >= output_size())
    throw Failure(fmt::format("its vector has {} entries, but entry {} is asked for", output_size(),
                              index + 1));
  scheduler_->finish_turns();
  const std::size_t variable = index / 2;
  if (variable == computes_.size()) return driver_->work()->total;
  if (index % 2 == 1) return state_.slopes[variable];
  if (needs(variable)) return state_.values[variable];
  // PLUMED skipped it on this step.
  return scheduler_->value(ComputeGpucoord::find(lmp_, computes_[variable]).combination());
}

void BiasForce::prepare(ForceCall call)
{
  call_ = call;
  awaits_values_ = true;
  needed_before_ = state_.needed;
  driver_->prepare(call, state_);
  // A wall is refused before it is reached.
  if (!counts_.empty() && !driver_->adjoint().is_idle())
    check_bias_on_count(counts_.begin()->second);
}

bool BiasForce::needs_any() const
{
  return std::find(state_.needed.begin(), state_.needed.end(), 1) != state_.needed.end();
}

void BiasForce::take_values(const double *values)
{
  awaits_values_ = false;
  or_lammps_error(lmp_, who_, [&] {
    for (std::size_t k = 0; k < variables_.size(); ++k)
      if (needs(k)) state_.values[k] = values[k];
    driver_->apply(call_, state_);
    if (!std::isfinite(state_.energy)) throw Failure("the bias energy is not a finite number");
    for (const double slope : state_.slopes)
      if (!std::isfinite(slope)) throw Failure("the bias force is not a finite number");
    for (const auto &[variable, count] : counts_)
      if (state_.slopes[variable] != 0) check_bias_on_count(count);
  });
}

void BiasForce::report_virial(const Virial &of_variables)
{
  // LAMMPS adds up the ranks' parts.
  for (int k = 0; k < virial_size && call_.virial; ++k)
    fix_->virial[k] = of_variables[k] + (lmp_->comm->me == 0 ? state_.virial[k] : 0);
}

void BiasForce::print()
{
  std::vector<double> numbers(output_size());
  for (int k = 0; k < output_size(); ++k) numbers[k] = output(k);
  numbers.insert(numbers.begin() + static_cast<std::ptrdiff_t>(2 * computes_.size()), energy());
  printer_->take(call_, numbers);
}

} // namespace gpucoord
