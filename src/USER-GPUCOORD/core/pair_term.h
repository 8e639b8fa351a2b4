// One pair's share of the value and the gradient, as every kernel computes it.
//
// A form is a Switch prepared for one arithmetic. Constant factors stay out of the inner loop, and
// are applied to the finished sums through Scales.
#pragma once

#include "core/switching.h"

#include <type_traits>

namespace gpucoord {

// In LAMMPS's order: xx, yy, zz, xy, xz, yz.
constexpr int virial_size = 6;

struct Scales {
  double value;
  Vec3d gradient;
  double virial[virial_size];

  GPUCOORD_HOST_INLINE Scales(const Switch &s, const Vec3d &gradient_scale, const Vec3d &length)
      : value(s.gain), gradient(gradient_scale),
        virial{length.x * gradient.x, length.y * gradient.y, length.z * gradient.z,
               length.x * gradient.y, length.x * gradient.z, length.y * gradient.z}
  {
  }
};

// 1 / (1 + (r/r0)^n) with n even, which is the rational function for m = 2n and needs no square
// root. `fixed_half` is n/2 if that is known at compile time, else 0.
template <class T, int fixed_half> struct EvenRationalForm {
  using Real = T;
  T cutoff2;
  T floor;
  T inverse_r0_2;
  T largest_y; // Keeps y^half finite; s is negligible there.
  int half;
  Scales scales;

  // Separations will arrive in multiples of `unit`.
  GPUCOORD_HOST_INLINE EvenRationalForm(const Switch &s, double unit)
      : cutoff2(T(s.cutoff / unit * (s.cutoff / unit))), floor(T(s.floor)),
        inverse_r0_2(T(unit / s.r0 * (unit / s.r0))),
        largest_y(T(std::pow(std::numeric_limits<T>::max() / 1e3, 2.0 / s.shape.n))),
        half(s.shape.n / 2),
        scales(s, Vec3d{1, 1, 1} * (-s.shape.n * s.gain * unit / (s.r0 * s.r0)), {unit, unit, unit})
  {
  }

  template <class V> [[nodiscard]] GPUCOORD_INLINE Vec3<V> measure(const Vec3<V> &d) const { return d; }

  template <class V, class Mask> [[nodiscard]] GPUCOORD_INLINE ValueAndSlope<V> at(V r2, Mask inside) const
  {
    V y = r2 * inverse_r0_2;
    V lower_power;
    if constexpr (fixed_half == 3) {
      lower_power = y * y;
    } else {
      y = lesser(y, splat<V>(largest_y));
      lower_power = integer_power(y, half - 1);
    }
    const V whole = Lanes<V>::reciprocal(lower_power * y + 1);
    const V s = inside ? whole : V{};
    return {inside ? whole - floor : V{}, lower_power * s * s};
  }
};

template <class T> struct GeneralForm {
  using Real = T;
  T cutoff2;
  T floor;
  T d0;
  T inverse_r0;
  Vec3<T> metric;
  Shape<T> shape;
  Scales scales;

  GPUCOORD_HOST_INLINE GeneralForm(const Switch &s, double unit)
      : cutoff2(T(s.cutoff * s.cutoff)), floor(T(s.floor)), d0(T(s.d0)), inverse_r0(T(1 / s.r0)),
        metric(as<T>(s.metric * unit)),
        shape{s.shape.kind, s.shape.n, s.shape.m, T(s.shape.a), T(s.shape.b),
              T(s.shape.log_smap_factor)},
        scales(s, s.metric * (s.gain / s.r0), {1 / s.metric.x, 1 / s.metric.y, 1 / s.metric.z})
  {
  }

  template <class V> [[nodiscard]] GPUCOORD_INLINE Vec3<V> measure(const Vec3<V> &d) const
  {
    return d * as<V>(metric);
  }

  template <class V, class Mask> [[nodiscard]] GPUCOORD_INLINE ValueAndSlope<V> at(V r2, Mask inside) const
  {
    const V one = splat<V>(1);
    const V r = Lanes<V>::sqrt(r2);
    const V x = (r - d0) * inverse_r0;
    const auto sloped = inside && x > splat<V>(std::numeric_limits<T>::min());
    const ValueAndSlope<V> s = shape.at(sloped ? x : one, sloped);
    const V value = (sloped ? s.value : one) - floor;
    return {inside ? value : V{}, sloped ? s.slope * Lanes<V>::reciprocal(r) : V{}};
  }
};

// Calls `use` with the quickest form that can express the switch.
template <class T, class Use> GPUCOORD_HOST_INLINE void with_form(const Switch &s, double unit, Use &&use)
{
  const Shape<double> &shape = s.shape;
  const bool even = shape.kind == SwitchKind::rational && shape.n % 2 == 0 && shape.m == 2 * shape.n;
  const bool plain = s.d0 == 0 && s.metric.x == 1 && s.metric.y == 1 && s.metric.z == 1;
  // The fixed form doesn't guard against overflow, which float meets at about 10^6 r0.
  const bool in_range = std::is_same_v<T, double> || s.cutoff < 1e4 * s.r0;
  if (!even || !plain)
    use(GeneralForm<T>(s, unit));
  else if (shape.n == 6 && in_range)
    use(EvenRationalForm<T, 3>(s, unit));
  else
    use(EvenRationalForm<T, 0>(s, unit));
}

template <class V> struct PairTerm {
  V value;
  V slope;
  Vec3<V> d;

  [[nodiscard]] GPUCOORD_INLINE Vec3<V> gradient() const { return d * slope; }

  GPUCOORD_INLINE void add_virial_to(V (&virial)[virial_size]) const
  {
    const Vec3<V> g = gradient();
    virial[0] += d.x * g.x;
    virial[1] += d.y * g.y;
    virial[2] += d.z * g.z;
    virial[3] += d.x * g.y;
    virial[4] += d.x * g.z;
    virial[5] += d.y * g.z;
  }
};

// The gradient is with respect to the site that `separation` points to.
template <class Form, class V, class Mask>
GPUCOORD_INLINE PairTerm<V> pair_term(const Form &form, const Vec3<V> &separation, Mask listed)
{
  const Vec3<V> d = form.measure(separation);
  const V r2 = norm2(d);
  const ValueAndSlope<V> s = form.at(r2, listed && r2 < splat<V>(form.cutoff2));
  return {s.value, s.slope, d};
}

} // namespace gpucoord
