// A restraint whose parameters may be LAMMPS's variables.
#include "lammps/bias_driver.h"
#include "lammps/equal_variables.h"

#include "update.h"

#include <algorithm>
#include <utility>

namespace gpucoord {
namespace {

std::vector<std::string> names_in(const RestraintSettings &settings)
{
  std::vector<std::string> names;
  for (const std::string &name : settings.variables)
    if (!name.empty()) names.push_back(name);
  return names;
}

class RestraintDriver final : public BiasDriver {
public:
  RestraintDriver(LAMMPS_NS::LAMMPS *lmp, WarnOnce &warn, RestraintSettings settings)
      : lmp_(lmp), warn_(warn), settings_(std::move(settings)),
        variables_(lmp, names_in(settings_)), parameters_(settings_.constants)
  {
  }

  [[nodiscard]] std::vector<std::string> computes() const override { return {settings_.compute}; }
  [[nodiscard]] const PrintSettings &print() const override { return settings_.print; }
  [[nodiscard]] const Work *work() const override { return &work_; }
  [[nodiscard]] bool is_restraint() const override { return true; }
  [[nodiscard]] OutputAdjoint adjoint() const override { return adjoint_; }
  [[nodiscard]] bool sees_earlier_biases() override { return variables_.read_atoms(); }

  void init(const std::vector<Dimension> & /*dimensions*/, bool /*inner_level*/) override
  {
    variables_.forget_formulas();
    variables_.require_them();
  }

  void end_run() override
  {
    variables_.forget_formulas();
    if (work_.started && left_off_ == nullptr) left_off_ = "at the end of the last run";
  }

  void prepare(ForceCall call, BiasState & /*state*/) override
  {
    // A run with 'pre no' has no set-up, so this asks what the parameters would have been there.
    if (left_off_ != nullptr && call.is_step() && !variables_.read_atoms())
      warn_of_jumps(parameters_at(lmp_->update->firststep));
    parameters_ = parameters_at(lmp_->update->ntimestep);
    adjoint_ = settings_.kind->adjoint(parameters_);
  }

  void apply(ForceCall call, BiasState &state) override
  {
    const ValueAndSlope<double> bias = settings_.kind->energy(state.values[0], parameters_);
    state.energy = bias.value;
    state.slopes[0] = bias.slope;
    if (!call.dynamics) return;
    if (left_off_ != nullptr && call.setup) warn_of_jumps(parameters_);
    left_off_ = nullptr;
    work_.advance(*settings_.kind, state.values[0], parameters_);
  }

  RestartRecord save() override { return {settings_.kind->restart_code, work_}; }

  void restore(const RestartRecord &record) override
  {
    work_ = record.work;
    // Another bias's parameters mean nothing here.
    if (record.bias_code != settings_.kind->restart_code) work_.started = false;
    if (work_.started) left_off_ = "in the restart file";
  }

private:
  RestraintParameters parameters_at(LAMMPS_NS::bigint step)
  {
    const LAMMPS_NS::bigint now = std::exchange(lmp_->update->ntimestep, step);
    variables_.evaluate(true);
    lmp_->update->ntimestep = now;
    RestraintParameters parameters = settings_.constants;
    auto value = variables_.values().begin();
    for (std::size_t k = 0; k < max_restraint_parameters; ++k)
      if (!settings_.variables[k].empty()) parameters[k] = *value++;
    return parameters;
  }

  void warn_of_jumps(const RestraintParameters &parameters)
  {
    for (std::size_t k = 0; k < settings_.kind->parameters.size(); ++k) {
      const double saved = work_.last[k];
      const double now = parameters[k];
      // A ramp that goes on gives the same number, but for rounding.
      if (now == saved || std::abs(now - saved) < 1e-9 * std::min(std::abs(now), std::abs(saved)))
        continue;
      warn_(std::string(settings_.kind->parameters[k].name) + " jumps from " +
            format_number(saved) + " " + left_off_ + " to " + format_number(now) +
            ", and the work counts that jump" +
            (settings_.variables[k].empty()
                 ? ""
                 : ". To continue a ramp(), give 'run' the 'start' and 'stop' of the whole ramp"));
    }
  }

  LAMMPS_NS::LAMMPS *lmp_;
  WarnOnce &warn_;
  RestraintSettings settings_;
  EqualVariables variables_;
  RestraintParameters parameters_;
  OutputAdjoint adjoint_;
  const char *left_off_ = nullptr; // Where the work last had its parameters, until it goes on.
  Work work_;
};

} // namespace

std::unique_ptr<BiasDriver> make_restraint_driver(LAMMPS_NS::LAMMPS *lmp, WarnOnce &warn,
                                                  RestraintSettings settings)
{
  return std::make_unique<RestraintDriver>(lmp, warn, std::move(settings));
}

} // namespace gpucoord
