#include "lammps/bias_force.h"

#include "compute_gpucoord_base.h"

#include <algorithm>
#include <utility>

namespace gpucoord {
namespace {

Dimension dimension_of(const std::vector<Term> &terms)
{
  const auto is_length = [](const Term &term) { return term.source->is_length(); };
  if (std::all_of(terms.begin(), terms.end(), is_length)) return Dimension::length;
  return std::any_of(terms.begin(), terms.end(), is_length) ? Dimension::mixed : Dimension::count;
}

} // namespace

BiasForce::BiasForce(LAMMPS_NS::LAMMPS *lmp, const LAMMPS_NS::Fix *fix, WarnOnce &warn,
                     Arguments in, bool prefer_device)
    : lmp_(lmp), warn_(warn)
{
  const std::vector<RestraintKind> &kinds = restraint_kinds();
  std::vector<std::string> names(kinds.size() + 1, "plumed");
  std::transform(kinds.begin(), kinds.end(), names.begin(),
                 [](const RestraintKind &kind) { return kind.name; });
  const std::size_t choice = in.choice("the bias", names);
  driver_ = choice < kinds.size()
                ? make_restraint_driver(lmp, warn, parse_restraint(kinds[choice], in))
                : make_plumed_driver(lmp, fix, warn, parse_plumed(in), prefer_device);
  const std::vector<std::string> ids = driver_->computes();
  for (const std::string &id : ids) LAMMPS_NS::ComputeGpucoordBase::find(lmp, id);
  state_.needed.assign(ids.size(), 1);
  state_.values.resize(ids.size());
  state_.slopes.resize(ids.size());
}

int BiasForce::output_size() const
{
  return static_cast<int>(2 * state_.values.size()) + (driver_->work() != nullptr ? 1 : 0);
}

double BiasForce::output(int index)
{
  // LAMMPS checks an index only when it is given, and the fix may have been redefined since.
  if (index < 0 || index >= output_size())
    throw Failure("its vector has " + std::to_string(output_size()) + " entries, but entry " +
                  std::to_string(index + 1) + " is asked for");
  const std::size_t variable = index / 2;
  if (variable == state_.values.size()) return driver_->work()->total;
  if (index % 2 == 1) return state_.slopes[variable];
  if (state_.needed[variable] != 0) return state_.values[variable];
  // PLUMED skipped it on this step.
  for (const Term &term : variables_[variable]) term.source->expire();
  return evaluate(variable, {});
}

bool BiasForce::uses(const std::shared_ptr<Source> &source) const
{
  return std::any_of(uses_.begin(), uses_.end(),
                     [&](const Use &use) { return use.source == source; });
}

void BiasForce::init(const std::vector<const BiasForce *> &earlier, bool inner_level)
{
  std::vector<std::vector<Term>> variables;
  for (const std::string &id : driver_->computes())
    variables.push_back(LAMMPS_NS::ComputeGpucoordBase::find(lmp_, id).terms());
  variables_ = variables;
  uses_.clear();
  std::vector<Dimension> dimensions;
  for (const std::vector<Term> &terms : variables_) {
    dimensions.push_back(dimension_of(terms));
    for (const Term &term : terms) {
      if (term.source->is_tied_to_box() && !driver_->change_of_frame().empty())
        warn_(driver_->change_of_frame() + " moves only PLUMED's copy of the atoms: a compute's "
                                           "'point' or 'component' stays in the frame of the box");
      const auto has_it = [&](const BiasForce *other) { return other->uses(term.source); };
      if (!uses(term.source))
        uses_.push_back({term.source, std::none_of(earlier.begin(), earlier.end(), has_it), 0});
    }
  }
  driver_->init(dimensions, inner_level);
}

double BiasForce::evaluate(std::size_t variable, Request request)
{
  double value = 0;
  for (const Term &term : variables_[variable])
    value += term.coefficient * term.source->evaluate(request).value;
  return value;
}

void BiasForce::warn_of_idle_variables()
{
  const std::vector<std::string> ids = driver_->computes();
  for (std::size_t k = 0; k < variables_.size(); ++k)
    for (const Term &term : variables_[k])
      if (term.source->has_no_pair_in_reach())
        warn_("c_" + ids[k] +
              " has no pair in reach, so a bias on it does nothing yet. Check its "
              "groups, and that its lengths are in LAMMPS's units");
}

std::array<double, virial_size> BiasForce::apply(ForceCall call)
{
  if (!std::exchange(has_applied_, true)) warn_of_idle_variables();
  // Not by timestep: minimisers and Monte Carlo ask for forces many times on one.
  for (Use &use : uses_) {
    if (use.first) use.source->expire(call.leash);
    use.slope = 0;
  }
  driver_->prepare(call, state_);
  const Request request{true, call.virial, false};
  for (std::size_t k = 0; k < variables_.size(); ++k)
    if (state_.needed[k] != 0) state_.values[k] = evaluate(k, request);
  driver_->apply(call, state_);

  if (!std::isfinite(state_.energy)) throw Failure("the bias energy is not a finite number");
  for (std::size_t k = 0; k < variables_.size(); ++k) {
    if (!std::isfinite(state_.slopes[k])) throw Failure("the bias force is not a finite number");
    for (const Term &term : variables_[k])
      for (Use &use : uses_)
        if (use.source == term.source) use.slope += term.coefficient * state_.slopes[k];
  }
  std::array<double, virial_size> virial = state_.virial;
  for (const Use &use : uses_) {
    if (use.slope == 0) continue;
    const Result &result = use.source->evaluate(request);
    for (int k = 0; k < virial_size; ++k) virial[k] -= use.slope * result.virial[k];
    if (call.virial) {
      const std::array<double, virial_size> of_point = use.source->virial_of_point();
      for (int k = 0; k < virial_size; ++k) virial[k] -= use.slope * of_point[k];
    }
    use.source->add_forces(use.slope);
  }
  return virial;
}

} // namespace gpucoord
