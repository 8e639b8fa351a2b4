#include "bias/restraint.h"

#include "core/failure.h"

#include <algorithm>

namespace gpucoord {
namespace {

OutputAdjoint harmonic(const RestraintParameters &p) { return {0, p[0], p[1], p[1]}; }

OutputAdjoint walls(const RestraintParameters &p)
{
  if (p[1] > p[2])
    throw Failure("the wall LO (" + format_number(p[1]) + ") is above HI (" + format_number(p[2]) +
                  ")");
  return {0, p[0], p[1], p[2]};
}

OutputAdjoint linear(const RestraintParameters &p) { return {p[0]}; }

} // namespace

ValueAndSlope<double> RestraintKind::energy(double s, const RestraintParameters &p) const
{
  const OutputAdjoint own = adjoint(p);
  const double excess = s - std::clamp(s, own.lo, own.hi);
  return {own.slope * s + own.stiffness * excess * excess / 2, own.slope_at(s)};
}

const std::vector<RestraintKind> &restraint_kinds()
{
  static const std::vector<RestraintKind> kinds = {
      {"harmonic", 1, {{"K", 0}, {"S0", 0}}, harmonic},
      {"walls", 2, {{"K", 0}, {"LO", -HUGE_VAL}, {"HI", HUGE_VAL}}, walls},
      {"linear", 3, {{"SLOPE", 0}}, linear}};
  return kinds;
}

RestraintSettings parse_restraint(const RestraintKind &kind, Arguments in)
{
  RestraintSettings settings;
  settings.kind = &kind;
  settings.compute = in.compute_id("the variable");
  bool constant = true;
  for (std::size_t k = 0; k < kind.parameters.size(); ++k) {
    const RestraintKind::Parameter &parameter = kind.parameters[k];
    if (in.next_starts_with("v_")) {
      settings.variables[k] = in.word(parameter.name).substr(2);
      if (settings.variables[k].empty())
        throw Failure(std::string(parameter.name) + " needs a name after v_");
      constant = false;
    } else if (parameter.if_null != 0 && in.accept("NULL")) {
      settings.constants[k] = parameter.if_null;
    } else {
      settings.constants[k] = in.number(parameter.name);
    }
  }
  while (!in.done())
    if (!settings.print.read(in))
      throw Failure("unexpected word '" + in.word("a keyword") + "' after " +
                    kind.parameters.back().name);
  if (constant) kind.adjoint(settings.constants); // Throws now what it would throw in the run.
  return settings;
}

void Work::advance(const RestraintKind &kind, double s, const RestraintParameters &now)
{
  if (started && now != last) total += kind.energy(s, now).value - kind.energy(s, last).value;
  started = true;
  last = now;
}

} // namespace gpucoord
