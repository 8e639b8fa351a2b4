// The switching functions. To add one, give it a kind, a name and a formula here.
#pragma once

#include "core/formula.h"
#include "core/vec3.h"

#include <cstdint>
#include <limits>
#include <string>
#include <tuple>
#include <type_traits>

namespace gpucoord {

enum class SwitchKind : std::uint8_t {
  rational,
  exp,
  gaussian,
  tanh,
  smap,
  cosinus,
  cubic,
  q,
  custom
};

// In the order of SwitchKind.
constexpr const char *switch_names[] = {"rational", "exp",   "gaussian", "tanh",  "smap",
                                        "cosinus",  "cubic", "q",        "custom"};

// s(x), before any cutoff.
template <class T> struct Shape {
  SwitchKind kind = SwitchKind::rational;
  int n = 6;
  int m = 12;
  T a = 0;
  T b = 0;
  T log_smap_factor = 0;                // log(2^(a/b) - 1)
  const Instruction *formula = nullptr; // For custom. Equal formulas have the same address.
  bool is_of_square = false;            // The formula's variable is x^2.

  // These reach zero at x = 1 and need no cutoff to be short-ranged.
  [[nodiscard]] bool ends_at_one() const
  {
    return kind == SwitchKind::cosinus || kind == SwitchKind::cubic;
  }

  // Whether at() needs no call of transcendental().
  [[nodiscard]] bool is_elementary() const
  {
    return kind != SwitchKind::smap && kind != SwitchKind::cosinus && kind != SwitchKind::custom;
  }

  // For x > 0. Lanes that are not `wanted` may hold anything afterwards.
  template <bool elementary = false, class V, class Mask>
  [[nodiscard]] GPUCOORD_INLINE ValueAndSlope<V> at(V x, Mask wanted) const
  {
    if (kind == SwitchKind::rational) {
      const RationalValue<V> q = rational(x, n, m);
      return {q.value, q.slope};
    }
    if (kind == SwitchKind::cubic) {
      const V rest = greater(1 - x, V{});
      return {rest * rest * (1 + 2 * x), -6 * x * rest};
    }
    if (kind == SwitchKind::exp) {
      const V s = Lanes<V>::decay(x);
      return {s, -s};
    }
    if (kind == SwitchKind::gaussian) {
      const V s = Lanes<V>::decay(x * x / 2);
      return {s, -x * s};
    }
    if (kind == SwitchKind::tanh) {
      const V decay = Lanes<V>::decay(2 * x);
      const V s = 2 * decay * Lanes<V>::reciprocal(1 + decay);
      return {s, -s * (2 - s)};
    }
    if (elementary || kind == SwitchKind::q) {
      const V y = x - b;
      const V decay = Lanes<V>::decay(greater(y, -y));
      const V larger = Lanes<V>::reciprocal(1 + decay);
      return {y > V{} ? decay * larger : larger, -decay * larger * larger};
    }
    const V flag = wanted ? splat<V>(1) : V{};
    ValueAndSlope<V> result{};
    for (int lane = 0; lane < Lanes<V>::width; ++lane) {
      if (Lanes<V>::get(flag, lane) == 0) continue;
      const ValueAndSlope<T> one = transcendental(*this, Lanes<V>::get(x, lane));
      Lanes<V>::set(result.value, lane, one.value);
      Lanes<V>::set(result.slope, lane, one.slope);
    }
    return result;
  }
};

// The shapes that are taken one lane at a time.
template <class T>
GPUCOORD_OUT_OF_LINE_ON_DEVICE ValueAndSlope<T> transcendental(Shape<T> shape, T x)
{
  switch (shape.kind) {
    case SwitchKind::smap: {
      // In logarithms, since both the factor and x^a overflow at large powers.
      const T log_term = shape.log_smap_factor + shape.a * std::log(x);
      const T small = std::exp(log_term > 0 ? -log_term : log_term);
      const T s = std::exp(-shape.b / shape.a * (greater(log_term, T(0)) + std::log1p(small)));
      return {s, -shape.b * s / x * (log_term > 0 ? 1 : small) / (1 + small)};
    }
    case SwitchKind::cosinus: {
      if (x >= 1) return {0, 0};
      constexpr T half_pi = T(1.5707963267948966);
      const T cosine = std::sin(half_pi * (1 - x));
      return {cosine * cosine, -2 * half_pi * cosine * std::sin(half_pi * x)};
    }
    default: break;
  }
  // A formula may cancel in any way, so it is never taken in float.
  if constexpr (std::is_same_v<T, double>) {
    const Dual<double> variable{x, 1};
    return interpret(shape.formula, &variable, true);
  }
  return {0, 0};
}

constexpr double no_cutoff = std::numeric_limits<double>::infinity();

// A shape placed on the distance axis: (shape((r - d0)/r0) - floor) * gain for r < cutoff.
struct Switch {
  Shape<double> shape;
  Vec3d metric{1, 1, 1}; // Multiplies a separation before r is taken: 1/r0xyz, and then r0 is 1.
  double r0 = 1;
  double d0 = 0;
  double cutoff = no_cutoff;
  double floor = 0;
  double gain = 1;
  double core = 1; // The shape's value up to d0.

  [[nodiscard]] auto tied() const
  {
    return std::tuple(shape.kind, shape.n, shape.m, shape.a, shape.b, shape.formula,
                      shape.is_of_square, metric.x, metric.y, metric.z, r0, d0, cutoff, floor,
                      gain);
  }

  // The largest real distance at which a pair can count.
  [[nodiscard]] double reach() const;

  // The cutoff at which the shape has fallen to `tolerance`.
  [[nodiscard]] double cutoff_for(double tolerance) const;

  // Whether it changes only at the cutoff, and so has no slope.
  [[nodiscard]] bool is_step() const { return tied() == step(cutoff).tied(); }

  // As the log shows it.
  [[nodiscard]] std::string words() const;

  void cut(double at, bool stretch);

  // 1 up to the cutoff, and 0 from there.
  static Switch step(double cutoff);

  // A formula of r^2, as it is, up to the cutoff.
  static Switch of_square(const Instruction *formula, double cutoff);

  // 1 / (1 + exp(beta (r - middle))) beyond d0.
  static Switch q(double beta, double middle, double d0);
};

} // namespace gpucoord
