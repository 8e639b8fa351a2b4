// Stands in for Lepton in programs that are built without LAMMPS. It knows a few expressions.
#include "core/failure.h"
#include "input/custom_switch.h"

#include <vector>

namespace gpucoord {

Switch custom_switch(const std::string &expression,
                     const std::map<std::string, double> & /*constants*/)
{
  using O = Opcode;
  // clang-format off
  static const std::map<std::string, std::vector<Instruction>> known = {
      {"exp(-x)*cos(x)",
       {{O::x}, {O::cos}, {O::x}, {O::negate}, {O::exp}, {O::multiply},
        {O::x}, {O::exp}, {O::x}, {O::sin}, {O::x}, {O::cos}, {O::add}, {O::negate}, {O::divide},
        {O::finish}}},
      {"sqrt(1-x)",
       {{O::x}, {O::constant, 1}, {O::subtract}, {O::sqrt},
        {O::x}, {O::negate}, {O::add_constant, 1}, {O::real_power, -0.5},
        {O::multiply_constant, -0.5}, {O::finish}}}};
  // clang-format on
  if (known.count(expression) == 0) throw Failure("the tests have no formula for " + expression);
  Switch function;
  function.shape.kind = SwitchKind::custom;
  function.shape.formula = known.at(expression).data();
  return function;
}

} // namespace gpucoord
