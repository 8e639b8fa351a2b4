// A user's expression as a short program, and the machine that runs it.
//
// Each number carries its slope along one direction, so a program needs no derivative of its own.
// The latest result stays in registers, and most expressions never touch the stack below it.
#pragma once

#include "core/rational.h"

#include <cstdint>

namespace gpucoord {

// In the order of how many operands they take.
// clang-format off
enum class Opcode : std::uint8_t {
  constant, variable,
  identity, reciprocal, integer_power, sqrt,
  real_power, exp, log, sin, cos, tan, asin, acos, atan, sinh, cosh, tanh, erf, erfc, step, delta,
  abs, floor, ceil,
  add, multiply, divide, power, atan2, min, max,
  select
};
// clang-format on

// Makes scale * operation(operands) + offset. Those two spare a product or a sum with a constant an
// instruction of its own.
struct alignas(16) Instruction {
  Opcode code;
  bool pushes = false; // Puts the latest result on the stack first.
  bool swaps = false;  // The latest result is the first of two operands, and not the second.
  bool is_last = false;
  int number = 0; // Of a variable, or an integer power.
  double constant = 0;
  double scale = 1;
  double offset = 0;
};

// Every GPU thread reserves the stack, so it is kept within CUDA's default of 1 KB. The deeper
// operand is formed first, so only nests of select() can need more.
constexpr int formula_stack_size = 12;

inline int length_of(const Instruction *formula)
{
  int length = 1;
  while (!formula[length - 1].is_last) ++length;
  return length;
}

template <class V> using Dual = ValueAndSlope<V>;

// The value and the derivative of a function that is taken one lane at a time.
GPUCOORD_RARE Dual<double> function_at(Opcode code, double a, double constant)
{
  constexpr double two_over_root_pi = 1.1283791670955126;
  double value = 0;
  switch (code) {
    case Opcode::real_power: return {std::pow(a, constant), constant * std::pow(a, constant - 1)};
    case Opcode::exp: value = std::exp(a); return {value, value};
    case Opcode::log: return {std::log(a), 1 / a};
    case Opcode::sin: return {std::sin(a), std::cos(a)};
    case Opcode::cos: return {std::cos(a), -std::sin(a)};
    case Opcode::tan: value = std::tan(a); return {value, 1 + value * value};
    case Opcode::asin: return {std::asin(a), 1 / std::sqrt(1 - a * a)};
    case Opcode::acos: return {std::acos(a), -1 / std::sqrt(1 - a * a)};
    case Opcode::atan: return {std::atan(a), 1 / (1 + a * a)};
    case Opcode::sinh: return {std::sinh(a), std::cosh(a)};
    case Opcode::cosh: return {std::cosh(a), std::sinh(a)};
    case Opcode::tanh: value = std::tanh(a); return {value, 1 - value * value};
    case Opcode::erf: return {std::erf(a), two_over_root_pi * std::exp(-a * a)};
    case Opcode::erfc: return {std::erfc(a), -two_over_root_pi * std::exp(-a * a)};
    case Opcode::step: return {a >= 0 ? 1.0 : a < 0 ? 0.0 : a, 0};
    case Opcode::delta: return {a == 0 ? 1.0 : a == a ? 0.0 : a, 0};
    case Opcode::abs: return {std::abs(a), a >= 0 ? 1.0 : -1.0};
    case Opcode::floor: return {std::floor(a), 0};
    default: return {std::ceil(a), 0};
  }
}

// The chain rule. What doesn't change has no slope, even where the function's own is infinite.
template <class V> GPUCOORD_INLINE V chained(V derivative, V slope)
{
  return slope == V{} ? V{} : derivative * slope;
}

GPUCOORD_RARE Dual<double> function_at(Opcode code, Dual<double> a, Dual<double> b)
{
  if (code == Opcode::min || code == Opcode::max) {
    if (std::isnan(a.value + b.value)) return {a.value + b.value, 0};
    return (a.value >= b.value) == (code == Opcode::max) ? a : b;
  }
  if (code == Opcode::atan2)
    return {std::atan2(a.value, b.value), chained(1 / (a.value * a.value + b.value * b.value),
                                                  b.value * a.slope - a.value * b.slope)};
  const double power = std::pow(a.value, b.value);
  return {power, chained(b.value * std::pow(a.value, b.value - 1), a.slope) +
                     chained(power * std::log(a.value), b.slope)};
}

// Runs a formula for several arguments at once, which share the cost of decoding it. Each may be a
// SIMD vector, whose lanes may hold anything afterwards unless they are `wanted`.
template <int count, class V, class Mask> class FormulaMachine {
public:
  GPUCOORD_INLINE FormulaMachine(const Mask (&wanted)[count], Dual<V> (&result)[count])
      : wanted_(wanted), top_(result)
  {
  }

  // variable(number, k) gives a variable of the k-th argument. Where the slope is undefined, so is
  // the value, which the host then reports. The exception is a value of zero: far out, 1/(1 +
  // exp(x)) has the slope inf/inf.
  template <class Variable>
  GPUCOORD_INLINE void run(const Instruction *formula, const Variable &variable) const
  {
    Dual<V> stack[formula_stack_size][count];
    int depth = 0;
    each([&](Dual<V> &a, int /*k*/) GPUCOORD_LAMBDA { a = Dual<V>{}; });
    for (bool is_done = false; !is_done; ++formula) {
      const Instruction step = *formula;
      if (step.code <= Opcode::variable) {
        if (step.pushes) each([&](Dual<V> &a, int k) GPUCOORD_LAMBDA { stack[depth][k] = a; });
        depth += step.pushes ? 1 : 0;
        each([&](Dual<V> &a, int k) GPUCOORD_LAMBDA {
          a = step.code == Opcode::variable ? variable(step.number, k) : Dual<V>{};
        });
      } else if (step.code < Opcode::add) {
        apply(step);
      } else if (step.code < Opcode::select) {
        apply(step, stack[--depth]);
      } else {
        depth -= 2;
        each([&](Dual<V> &a, int k) GPUCOORD_LAMBDA {
          const auto is_chosen = stack[depth][k].value != V{};
          a = {is_chosen ? stack[depth + 1][k].value : a.value,
               is_chosen ? stack[depth + 1][k].slope : a.slope};
        });
      }
      each([&](Dual<V> &a, int /*k*/)
               GPUCOORD_LAMBDA { a = {a.value * step.scale + step.offset, a.slope * step.scale}; });
      is_done = step.is_last;
    }
    each([&](Dual<V> &a, int /*k*/) GPUCOORD_LAMBDA {
      const V zero = a.slope * 0.0;
      a = {a.value == V{} ? V{} : a.value + zero, zero == V{} ? a.slope : V{}};
    });
  }

private:
  template <class Use> GPUCOORD_INLINE void each(const Use &use) const
  {
    GPUCOORD_UNROLL
    for (int k = 0; k < count; ++k) use(top_[k], k);
  }

  // Replaces each wanted lane by function(that lane, the same lane of the other operand).
  template <class Function>
  GPUCOORD_INLINE void by_lane(const Dual<V> *other, const Function &function) const
  {
    using L = Lanes<V>;
    each([&](Dual<V> &a, int k) GPUCOORD_LAMBDA {
      const V is_wanted = wanted_[k] ? splat<V>(1) : V{};
      const Dual<V> b = other != nullptr ? other[k] : Dual<V>{};
      GPUCOORD_ROLLED
      for (int lane = 0; lane < L::width; ++lane) {
        if (L::get(is_wanted, lane) == 0) continue;
        const Dual<double> one =
            function(Dual<double>{L::get(a.value, lane), L::get(a.slope, lane)},
                     Dual<double>{L::get(b.value, lane), L::get(b.slope, lane)});
        L::set(a.value, lane, one.value);
        L::set(a.slope, lane, one.slope);
      }
    });
  }

  GPUCOORD_INLINE void apply(const Instruction &step) const
  {
    if (step.code == Opcode::integer_power) {
      raise(step.number);
    } else if (step.code == Opcode::reciprocal) {
      each([&](Dual<V> &a, int /*k*/) GPUCOORD_LAMBDA {
        const V inverse = Lanes<V>::any_reciprocal(a.value);
        a = {inverse, -(a.slope * inverse) * inverse};
      });
    } else if (step.code == Opcode::sqrt) {
      each([&](Dual<V> &a, int /*k*/) GPUCOORD_LAMBDA {
        const V root = Lanes<V>::sqrt(a.value);
        a = {root, chained(0.5 * Lanes<V>::any_reciprocal(root), a.slope)};
      });
    } else if (step.code != Opcode::identity) {
      by_lane(nullptr, [&](Dual<double> a, Dual<double> /*none*/) GPUCOORD_LAMBDA {
        const Dual<double> function = function_at(step.code, a.value, step.constant);
        return Dual<double>{function.value, chained(function.slope, a.slope)};
      });
    }
  }

  // To a power of at least 2.
  GPUCOORD_INLINE void raise(int exponent) const
  {
    V base[count], lower[count];
    each([&](Dual<V> &a, int k) GPUCOORD_LAMBDA {
      base[k] = a.value;
      lower[k] = exponent % 2 == 0 ? a.value : splat<V>(1);
    });
    GPUCOORD_ROLLED
    for (int left = (exponent - 1) / 2; left != 0; left /= 2) {
      each([&](Dual<V> & /*a*/, int k) GPUCOORD_LAMBDA { base[k] *= base[k]; });
      if (left % 2 != 0) each([&](Dual<V> & /*a*/, int k) GPUCOORD_LAMBDA { lower[k] *= base[k]; });
    }
    each([&](Dual<V> &a, int k) GPUCOORD_LAMBDA {
      a = {lower[k] * a.value, lower[k] * a.slope * static_cast<double>(exponent)};
    });
  }

  GPUCOORD_INLINE void apply(const Instruction &step, const Dual<V> *below) const
  {
    if (step.code == Opcode::add) {
      each([&](Dual<V> &a, int k)
               GPUCOORD_LAMBDA { a = {below[k].value + a.value, below[k].slope + a.slope}; });
    } else if (step.code == Opcode::multiply) {
      each([&](Dual<V> &a, int k) GPUCOORD_LAMBDA {
        a = {below[k].value * a.value, below[k].value * a.slope + below[k].slope * a.value};
      });
    } else if (step.code == Opcode::divide) {
      each([&](Dual<V> &a, int k) GPUCOORD_LAMBDA {
        const Dual<V> above = step.swaps ? a : below[k];
        const Dual<V> under = step.swaps ? below[k] : a;
        const V inverse = Lanes<V>::any_reciprocal(under.value);
        const V ratio = above.value * inverse;
        a = {ratio, (above.slope - ratio * under.slope) * inverse};
      });
    } else {
      by_lane(below, [&](Dual<double> a, Dual<double> b) GPUCOORD_LAMBDA {
        return step.swaps ? function_at(step.code, a, b) : function_at(step.code, b, a);
      });
    }
  }

  const Mask (&wanted_)[count];
  Dual<V> (&top_)[count];
};

// The same for one argument, and out of line.
template <class V, class Mask>
GPUCOORD_RARE Dual<V> interpret(const Instruction *formula, const Dual<V> *variables, Mask wanted)
{
  const Mask masks[1] = {wanted};
  Dual<V> result[1];
  FormulaMachine<1, V, Mask>(masks, result)
      .run(formula, [&](int number, int /*k*/) GPUCOORD_LAMBDA { return variables[number]; });
  return result[0];
}

} // namespace gpucoord
