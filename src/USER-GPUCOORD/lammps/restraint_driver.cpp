// A restraint whose parameters may be LAMMPS's variables.
#include "core/failure.h"
#include "lammps/bias_driver.h"

#include "compute.h"
#include "input.h"
#include "modify.h"
#include "update.h"
#include "variable.h"

#include <algorithm>

namespace gpucoord {
namespace {

class RestraintDriver final : public BiasDriver {
public:
  RestraintDriver(LAMMPS_NS::LAMMPS *lmp, RestraintSettings settings)
      : lmp_(lmp), settings_(std::move(settings)), parameters_(settings_.constants)
  {
  }

  [[nodiscard]] std::vector<std::string> computes() const override { return {settings_.compute}; }
  [[nodiscard]] const Work *work() const override { return &work_; }

  void init(const std::vector<Dimension> & /*dimensions*/, bool /*inner_level*/) override
  {
    for (const std::string &name : settings_.variables) {
      if (name.empty()) continue;
      find_variable(name);
      varies_ = true;
    }
  }

  void prepare(BiasState & /*state*/) override
  {
    if (!varies_) return;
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
    if (call.dynamics) work_.advance(*settings_.kind, state.values[0], parameters_);
  }

  [[nodiscard]] RestartRecord save() const override
  {
    return {settings_.kind->restart_code, work_};
  }

  void restore(const RestartRecord &record) override
  {
    work_ = record.work;
    // Another bias's parameters mean nothing here.
    if (record.bias_code != settings_.kind->restart_code) work_.started = false;
  }

private:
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
  RestraintSettings settings_;
  RestraintParameters parameters_;
  bool varies_ = false;
  Work work_;
};

} // namespace

std::unique_ptr<BiasDriver> make_restraint_driver(LAMMPS_NS::LAMMPS *lmp,
                                                  RestraintSettings settings)
{
  return std::make_unique<RestraintDriver>(lmp, std::move(settings));
}

} // namespace gpucoord
