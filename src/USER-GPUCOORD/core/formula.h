// A user's function of x and its derivative, as a flat program for a stack machine.
#pragma once

#include "core/rational.h"

#include <cstdint>

namespace gpucoord {

// In the order of how many operands they take. The first operand is on top of the stack.
// clang-format off
enum class Opcode : std::uint8_t {
  finish, constant, x,
  negate, reciprocal, add_constant, multiply_constant, integer_power, real_power, sqrt, exp, log,
  sin, cos, tan, asin, acos, atan, sinh, cosh, tanh, erf, erfc, step, delta, abs, floor, ceil,
  add, subtract, multiply, divide, power, atan2, min, max,
  select
};
// clang-format on

GPUCOORD_INLINE int operand_count(Opcode code)
{
  return code < Opcode::negate ? 0 : code < Opcode::add ? 1 : code < Opcode::select ? 2 : 3;
}

// A formula is an array of these that leaves the value and then the slope, and ends with `finish`.
struct Instruction {
  Opcode code;
  double constant = 0;
};

// Every GPU thread reserves the stack, so it is kept well within CUDA's default of 1 KB.
constexpr int formula_stack_size = 32;

GPUCOORD_INLINE double apply_unary(const Instruction &step, double a)
{
  switch (step.code) {
    case Opcode::negate: return -a;
    case Opcode::reciprocal: return 1 / a;
    case Opcode::add_constant: return a + step.constant;
    case Opcode::multiply_constant: return a * step.constant;
    case Opcode::integer_power: return integer_power(a, static_cast<int>(step.constant));
    case Opcode::real_power: return std::pow(a, step.constant);
    case Opcode::sqrt: return std::sqrt(a);
    case Opcode::exp: return std::exp(a);
    case Opcode::log: return std::log(a);
    case Opcode::sin: return std::sin(a);
    case Opcode::cos: return std::cos(a);
    case Opcode::tan: return std::tan(a);
    case Opcode::asin: return std::asin(a);
    case Opcode::acos: return std::acos(a);
    case Opcode::atan: return std::atan(a);
    case Opcode::sinh: return std::sinh(a);
    case Opcode::cosh: return std::cosh(a);
    case Opcode::tanh: return std::tanh(a);
    case Opcode::erf: return std::erf(a);
    case Opcode::erfc: return std::erfc(a);
    case Opcode::step: return a >= 0 ? 1 : 0;
    case Opcode::delta: return a == 0 ? 1 : 0;
    case Opcode::abs: return std::abs(a);
    case Opcode::floor: return std::floor(a);
    default: return std::ceil(a);
  }
}

GPUCOORD_INLINE double apply_binary(Opcode code, double a, double b)
{
  switch (code) {
    case Opcode::add: return a + b;
    case Opcode::subtract: return a - b;
    case Opcode::multiply: return a * b;
    case Opcode::divide: return a / b;
    case Opcode::power: return std::pow(a, b);
    case Opcode::atan2: return std::atan2(a, b);
    case Opcode::min: return lesser(a, b);
    default: return greater(a, b);
  }
}

// Where the slope is undefined, so is the value, which the host then reports.
GPUCOORD_RARE ValueAndSlope<double> interpret(const Instruction *formula, double x)
{
  double stack[formula_stack_size] = {};
  int top = -1;
  for (const Instruction *step = formula; step->code != Opcode::finish; ++step) {
    const int operands = operand_count(step->code);
    top += 1 - operands;
    double &result = stack[top];
    if (operands == 0)
      result = step->code == Opcode::x ? x : step->constant;
    else if (operands == 1)
      result = apply_unary(*step, result);
    else if (operands == 2)
      result = apply_binary(step->code, stack[top + 1], result);
    else if (stack[top + 2] != 0)
      result = stack[top + 1];
  }
  if (std::isfinite(stack[0]) && std::isfinite(stack[1])) return {stack[0], stack[1]};
  // Far out, 1/(1 + exp(x)) has the slope inf/inf.
  return {stack[0] == 0 ? 0.0 : NAN, 0};
}

inline int length_of(const Instruction *formula)
{
  int length = 1;
  while (formula[length - 1].code != Opcode::finish) ++length;
  return length;
}

} // namespace gpucoord
