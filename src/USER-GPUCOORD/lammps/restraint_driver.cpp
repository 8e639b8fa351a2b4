// A restraint whose parameters may be LAMMPS's variables.
#include "core/failure.h"
#include "lammps/atom_access.h"
#include "lammps/bias_driver.h"
#include "lammps/variable_reach.h"

#include "compute.h"
#include "input.h"
#include "modify.h"
#include "update.h"
#include "variable.h"

#include <algorithm>
#include <utility>

namespace gpucoord {
namespace {

class RestraintDriver final : public BiasDriver {
public:
  RestraintDriver(LAMMPS_NS::LAMMPS *lmp, WarnOnce &warn, RestraintSettings settings)
      : lmp_(lmp), warn_(warn), settings_(std::move(settings)), parameters_(settings_.constants)
  {
  }

  [[nodiscard]] std::vector<std::string> computes() const override { return {settings_.compute}; }
  [[nodiscard]] const Work *work() const override { return &work_; }

  void init(const std::vector<Dimension> & /*dimensions*/, bool /*inner_level*/) override
  {
    reads_atoms_.reset();
    for (const std::string &name : settings_.variables) {
      if (name.empty()) continue;
      find_variable(name);
      varies_ = true;
    }
  }

  // Variables may be redefined before the next run, even one with 'pre no'.
  void end_run() override { reads_atoms_.reset(); }

  void prepare(ForceCall /*call*/, BiasState & /*state*/) override
  {
    if (!varies_) return;
    if (lmp_->kokkos != nullptr && reads_atoms()) AtomAccess::bring_all_to_host(lmp_);
    lmp_->modify->clearstep_compute();
    for (std::size_t k = 0; k < max_restraint_parameters; ++k) {
      const std::string &name = settings_.variables[k];
      if (name.empty()) continue;
      parameters_[k] = lmp_->input->variable->compute_equal(find_variable(name));
      if (!std::isfinite(parameters_[k]))
        throw Failure("variable " + name + " is not a finite number");
    }
    // Some versions book every compute here, and energies on each step slow the force field.
    LAMMPS_NS::Compute **computes = lmp_->modify->compute;
    if (std::any_of(computes, computes + lmp_->modify->ncompute,
                    [](const LAMMPS_NS::Compute *compute) { return compute->invoked_flag != 0; }))
      lmp_->modify->addstep_compute(lmp_->update->ntimestep + 1);
  }

  void apply(ForceCall call, BiasState &state) override
  {
    const ValueAndSlope<double> bias = settings_.kind->energy(state.values[0], parameters_);
    state.energy = bias.value;
    state.slopes[0] = bias.slope;
    if (!call.dynamics) return;
    if (std::exchange(resuming_, false)) warn_of_jumps();
    work_.advance(*settings_.kind, state.values[0], parameters_);
  }

  RestartRecord save() override { return {settings_.kind->restart_code, work_}; }

  void restore(const RestartRecord &record) override
  {
    work_ = record.work;
    // Another bias's parameters mean nothing here.
    if (record.bias_code != settings_.kind->restart_code) work_.started = false;
    resuming_ = work_.started;
  }

private:
  bool reads_atoms()
  {
    if (!reads_atoms_)
      reads_atoms_ = std::any_of(
          settings_.variables.begin(), settings_.variables.end(),
          [&](const std::string &name) { return !name.empty() && may_read_atoms(lmp_, name); });
    return *reads_atoms_;
  }

  void warn_of_jumps()
  {
    for (std::size_t k = 0; k < settings_.kind->parameters.size(); ++k) {
      const double saved = work_.last[k];
      const double now = parameters_[k];
      if (now == saved || std::abs(now - saved) < 1e-9 * std::min(std::abs(now), std::abs(saved)))
        continue;
      warn_(std::string(settings_.kind->parameters[k].name) + " jumps from " +
            format_number(saved) + " in the restart file to " + format_number(now) +
            ", and the work counts that jump" +
            (settings_.variables[k].empty()
                 ? ""
                 : ". To continue a ramp(), give 'run' the 'start' and 'stop' of the whole ramp"));
    }
  }

  // By name each time: deleting any variable renumbers the others, and `pre no` skips init().
  int find_variable(const std::string &name)
  {
    const int index = lmp_->input->variable->find(name.c_str());
    if (index < 0) throw Failure("variable " + name + " does not exist");
    if (lmp_->input->variable->equalstyle(index) == 0)
      throw Failure("variable " + name + " is not equal-style");
    return index;
  }

  LAMMPS_NS::LAMMPS *lmp_;
  WarnOnce &warn_;
  RestraintSettings settings_;
  RestraintParameters parameters_;
  bool varies_ = false;
  std::optional<bool> reads_atoms_;
  bool resuming_ = false;
  Work work_;
};

} // namespace

std::unique_ptr<BiasDriver> make_restraint_driver(LAMMPS_NS::LAMMPS *lmp, WarnOnce &warn,
                                                  RestraintSettings settings)
{
  return std::make_unique<RestraintDriver>(lmp, warn, std::move(settings));
}

} // namespace gpucoord
