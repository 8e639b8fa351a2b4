// One pair's share of the value and the gradient, as every kernel computes it.
//
// A form is a Switch prepared for one arithmetic. Constant factors stay out of the inner loop, and
// are applied to the finished sums through Scales.
#pragma once

#include "core/switching.h"

#include <array>
#include <numeric>
#include <type_traits>

namespace gpucoord {

// In LAMMPS's order: xx, yy, zz, xy, xz, yz.
constexpr int virial_size = 6;
using Virial = std::array<double, virial_size>;

struct Scales {
  double value;
  Vec3d gradient;
  double virial[virial_size];

  Scales() = default;
  GPUCOORD_HOST_INLINE Scales(double value_scale, const Vec3d &gradient_scale, const Vec3d &length)
      : value(value_scale), gradient(gradient_scale),
        virial{length.x * gradient.x, length.y * gradient.y, length.z * gradient.z,
               length.x * gradient.y, length.x * gradient.z, length.y * gradient.z}
  {
  }
};

// In float it is a little short, so that a pair exactly at the cutoff, as on a lattice, stays out.
template <class T> GPUCOORD_HOST_INLINE T squared_cutoff(double cutoff)
{
  return T(cutoff * cutoff * (std::is_same_v<T, float> ? 1 - 5e-7 : 1));
}

// 1 / (1 + (r/r0)^n) with n even, which is the rational function for m = 2n and needs no square
// root. `fixed_half` is n/2 if that is known at compile time, else 0.
template <class T, int fixed_half> struct EvenRationalForm {
  static constexpr const char *name = "even rational";
  using Real = T;

  // Double has the range to take 1 / (r0^6 + r^6) instead, which saves a multiplication.
  static constexpr bool unscaled = fixed_half == 3 && std::is_same_v<T, double>;

  T cutoff2;
  T floor;
  T inverse_r0_2;
  T offset;
  T largest_y; // Keeps y^half finite; s is negligible there.
  int half;
  Scales scales;

  EvenRationalForm() = default;

  // Separations will arrive in multiples of `unit`.
  GPUCOORD_HOST_INLINE EvenRationalForm(const Switch &s, double unit)
      : EvenRationalForm(s, unit, unscaled ? integer_power(s.r0 / unit, 6) : 1,
                         unscaled ? unit : s.r0)
  {
  }

  GPUCOORD_HOST_INLINE EvenRationalForm(const Switch &s, double unit, double height, double length)
      : cutoff2(squared_cutoff<T>(s.cutoff / unit)), floor(T(s.floor / height)),
        inverse_r0_2(T(unit / length * (unit / length))), offset(T(height)),
        largest_y(T(fixed_half == 0 ? std::pow(std::numeric_limits<T>::max() / 1e3, 2.0 / s.shape.n)
                                    : 0)),
        half(s.shape.n / 2),
        scales(s.gain * height,
               Vec3d{1, 1, 1} * (-s.shape.n * s.gain * height * unit / (length * length)),
               {unit, unit, unit})
  {
  }

  template <class V> [[nodiscard]] GPUCOORD_INLINE Vec3<V> measure(const Vec3<V> &d) const
  {
    return d;
  }

  template <class V, class Mask>
  [[nodiscard]] GPUCOORD_INLINE ValueAndSlope<V> at(V r2, Mask inside) const
  {
    V y = unscaled ? r2 : r2 * inverse_r0_2;
    if constexpr (fixed_half == 0) y = lesser(y, splat<V>(largest_y));
    // The usual powers are spared a loop.
    const V lower_power = fixed_half != 0 ? integer_power(y, fixed_half - 1)
                          : half == 3     ? integer_power(y, 2)
                          : half == 6     ? integer_power(y, 5)
                                          : integer_power(y, half - 1);
    const V s = Lanes<V>::reciprocal(lower_power * y + offset, inside);
    return {s, lower_power * s * s};
  }
};

// Any other rational function, with or without d0. With y = x^gcd(N, M), and n and m what is left
// of the powers, it is G_n(y) / G_m(y), where G_k = 1 + y + ... + y^(k-1). Its derivative is
// -y^(n-1) D(y) / G_m(y)^2, and D too has only positive coefficients. So nothing cancels, even at x
// = 1.
template <class T> struct PolynomialRatioForm {
  static constexpr const char *name = "polynomial ratio";
  using Real = T;
  static constexpr int max_terms = 32; // Beyond this, doubling (see rational.h) is as quick.

  T cutoff2;
  T floor;
  bool rooted; // Whether y is a power of x, and not of x^2.
  int power;
  int n, m;
  T scale, offset; // Make x from r, or x^2 from r^2.
  T largest_base;  // Keeps G_m finite; s is negligible there.
  T derivative[max_terms];
  Scales scales;

  // N = 1 has a kink at d0, on whose sides an inexact root could not be trusted.
  static GPUCOORD_HOST_INLINE bool can_express(const Switch &s)
  {
    const Shape<double> &shape = s.shape;
    const bool in_range =
        std::is_same_v<T, double> || std::pow((s.cutoff - s.d0) / s.r0, shape.m) < 1e30;
    return shape.n > 1 && shape.m / std::gcd(shape.n, shape.m) <= max_terms && in_range;
  }

  PolynomialRatioForm() = default;
  GPUCOORD_HOST_INLINE PolynomialRatioForm(const Switch &s, double unit)
      : cutoff2(squared_cutoff<T>(s.cutoff / unit)), floor(T(s.floor)), offset(T(s.d0 / s.r0)),
        derivative{}
  {
    const int common = std::gcd(s.shape.n, s.shape.m);
    rooted = s.d0 != 0 || common % 2 != 0;
    power = rooted ? common : common / 2;
    n = s.shape.n / common;
    m = s.shape.m / common;
    const double ratio = unit / s.r0;
    scale = T(rooted ? ratio : ratio * ratio);
    largest_base = T(std::pow(std::numeric_limits<T>::max() / 1e6, 1.0 / (power * m)));
    // From the highest power down.
    for (int i = 0; i < n; ++i)
      for (int j = n; j < m; ++j) derivative[m - 2 - (i + j - n)] += T(j - i);
    const double growth = power * (rooted ? ratio : 2 * ratio * ratio) / unit;
    scales = {s.gain, Vec3d{1, 1, 1} * (-s.gain * growth), {unit, unit, unit}};
  }

  template <class V> [[nodiscard]] GPUCOORD_INLINE Vec3<V> measure(const Vec3<V> &d) const
  {
    return d;
  }

  // Several pairs at once, so that they share the cost of the loops.
  template <int pairs, class V, class Mask>
  GPUCOORD_INLINE void at(const V (&r2)[pairs], const Mask (&inside)[pairs],
                          ValueAndSlope<V> (&s)[pairs]) const
  {
    V base[pairs], y[pairs], chain[pairs], numerator[pairs], sum[pairs], slope[pairs];
    if (rooted) {
      GPUCOORD_UNROLL
      for (int p = 0; p < pairs; ++p) {
        chain[p] = Lanes<V>::inverse_sqrt(r2[p] + std::numeric_limits<T>::min());
        base[p] = greater(r2[p] * chain[p] * scale - offset, V{});
      }
    } else {
      GPUCOORD_UNROLL
      for (int p = 0; p < pairs; ++p) {
        chain[p] = splat<V>(1);
        base[p] = r2[p] * scale;
      }
    }
    GPUCOORD_UNROLL
    for (int p = 0; p < pairs; ++p) y[p] = base[p] = lesser(base[p], splat<V>(largest_base));
    GPUCOORD_ROLLED
    for (int left = power - 1; left != 0; left >>= 1) {
      if ((left & 1) != 0) {
        GPUCOORD_UNROLL
        for (int p = 0; p < pairs; ++p) {
          y[p] *= base[p];
          chain[p] *= base[p];
        }
      }
      if (left == 1) break;
      GPUCOORD_UNROLL
      for (int p = 0; p < pairs; ++p) base[p] *= base[p];
    }
    GPUCOORD_UNROLL
    for (int p = 0; p < pairs; ++p) {
      numerator[p] = splat<V>(1);
      sum[p] = y[p] + 1;
      slope[p] = splat<V>(derivative[0]);
    }
    GPUCOORD_ROLLED
    for (int k = 1; k < n; ++k) {
      GPUCOORD_UNROLL
      for (int p = 0; p < pairs; ++p) {
        chain[p] *= y[p];
        numerator[p] = numerator[p] * y[p] + 1;
      }
    }
    GPUCOORD_ROLLED
    for (int k = 1; k < m - 1; ++k) {
      GPUCOORD_UNROLL
      for (int p = 0; p < pairs; ++p) {
        sum[p] = sum[p] * y[p] + 1;
        slope[p] = slope[p] * y[p] + derivative[k];
      }
    }
    GPUCOORD_UNROLL
    for (int p = 0; p < pairs; ++p) {
      const V inverse = Lanes<V>::reciprocal(sum[p], inside[p]);
      s[p] = {numerator[p] * inverse, (slope[p] * inverse) * (chain[p] * inverse)};
    }
  }
};

template <class Form> constexpr bool takes_several_pairs = false;
template <class T> inline constexpr bool takes_several_pairs<PolynomialRatioForm<T>> = true;

template <class T> struct GeneralForm {
  static constexpr const char *name = "any switch";
  using Real = T;
  T cutoff2;
  T floor;
  T core;
  T d0;
  T inverse_r0;
  Vec3<T> metric;
  bool in_squares; // A rational function with even powers is one of r^2, and needs no root.
  Shape<T> shape;
  Scales scales;

  GeneralForm() = default;
  GPUCOORD_HOST_INLINE GeneralForm(const Switch &s, double unit)
      : cutoff2(squared_cutoff<T>(s.cutoff)), floor(T(s.floor)), core(T(s.core)), d0(T(s.d0)),
        inverse_r0(T(1 / s.r0)), metric(as<T>(s.metric * unit)),
        in_squares(s.shape.is_of_square || (s.shape.kind == SwitchKind::rational && s.d0 == 0 &&
                                            s.shape.n % 2 == 0 && s.shape.m % 2 == 0)),
        shape{s.shape.kind,
              in_squares ? s.shape.n / 2 : s.shape.n,
              in_squares ? s.shape.m / 2 : s.shape.m,
              T(s.shape.a),
              T(s.shape.b),
              T(s.shape.log_smap_factor),
              s.shape.formula},
        scales(s.gain, s.metric * (s.gain / s.r0), {1 / s.metric.x, 1 / s.metric.y, 1 / s.metric.z})
  {
  }

  template <class V> [[nodiscard]] GPUCOORD_INLINE Vec3<V> measure(const Vec3<V> &d) const
  {
    return d * as<V>(metric);
  }

  template <bool elementary = false, class V, class Mask>
  [[nodiscard]] GPUCOORD_INLINE ValueAndSlope<V> at(V r2, Mask inside) const
  {
    const V one = splat<V>(1);
    V x = r2 * inverse_r0 * inverse_r0;
    V growth = splat<V>(2 * inverse_r0); // r0 dx/dr / r
    if (!in_squares) {
      const V r = Lanes<V>::sqrt(r2);
      x = (r - d0) * inverse_r0;
      growth = Lanes<V>::reciprocal(r);
    }
    const auto sloped = inside && x > splat<V>(std::numeric_limits<T>::min());
    const ValueAndSlope<V> s = shape.template at<elementary>(sloped ? x : one, sloped);
    const V value = sloped ? s.value : splat<V>(core);
    return {inside ? value : V{}, sloped ? s.slope * growth : V{}};
  }
};

// For a loop that must make no call, which would cost it registers.
struct ElementaryForm : GeneralForm<double> {
  using GeneralForm::GeneralForm;

  template <class V, class Mask>
  [[nodiscard]] GPUCOORD_INLINE ValueAndSlope<V> at(V r2, Mask inside) const
  {
    return GeneralForm::at<true>(r2, inside);
  }
};

// A user's formula, for loops that meet several pairs at once.
struct FormulaForm : GeneralForm<double> {
  using GeneralForm::GeneralForm;

  template <class V> [[nodiscard]] GPUCOORD_INLINE Vec3<V> measure(const Vec3<V> &d) const
  {
    return d;
  }

  template <int pairs, class V, class Mask>
  GPUCOORD_INLINE void at(const V (&r2)[pairs], const Mask (&inside)[pairs],
                          ValueAndSlope<V> (&s)[pairs]) const
  {
    Mask sloped[pairs];
    GPUCOORD_UNROLL
    for (int p = 0; p < pairs; ++p) sloped[p] = inside[p] && r2[p] > V{};
    FormulaMachine<pairs, V, Mask>(sloped, s).run(
        shape.formula,
        [&](int /*number*/, int p) GPUCOORD_LAMBDA { return Dual<V>{r2[p], splat<V>(2)}; });
    GPUCOORD_UNROLL
    for (int p = 0; p < pairs; ++p)
      s[p] = {sloped[p]   ? s[p].value
              : inside[p] ? splat<V>(core)
                          : V{},
              sloped[p] ? s[p].slope : V{}};
  }
};

template <> inline constexpr bool takes_several_pairs<FormulaForm> = true;

// Calls `use` with the quickest form that can express the switch.
template <class T, class Use>
GPUCOORD_HOST_INLINE void with_form(const Switch &s, double unit, Use &&use)
{
  const Shape<double> &shape = s.shape;
  const bool even =
      shape.kind == SwitchKind::rational && shape.n % 2 == 0 && shape.m == 2 * shape.n;
  const bool isotropic = s.metric.x == 1 && s.metric.y == 1 && s.metric.z == 1;
  const bool plain = s.d0 == 0 && isotropic;
  // The fixed forms don't guard against overflow, which float meets at 1,600 r0 for n = 12.
  const bool in_range = std::is_same_v<T, double> ? s.r0 > 1e-15 : s.cutoff < 200 * s.r0;
  const bool ratio =
      shape.kind == SwitchKind::rational && isotropic && PolynomialRatioForm<T>::can_express(s);
  if (!(even && plain) && ratio)
    use(PolynomialRatioForm<T>(s, unit));
  else if (!(even && plain))
    use(GeneralForm<T>(s, unit));
  else if (shape.n == 6 && in_range)
    use(EvenRationalForm<T, 3>(s, unit));
  else if (shape.n == 12 && in_range)
    use(EvenRationalForm<T, 6>(s, unit));
  else
    use(EvenRationalForm<T, 0>(s, unit));
}

// The same for the loops over tiles, which have one form more.
template <class T, class Use>
GPUCOORD_HOST_INLINE void with_sweep_form(const Switch &s, double unit, Use &&use)
{
  if constexpr (std::is_same_v<T, double>)
    if (s.shape.is_of_square) return use(FormulaForm(s, unit));
  with_form<T>(s, unit, use);
}

// For a separation, and the gradient by it.
template <class V>
GPUCOORD_INLINE void add_to_virial(const Vec3<V> &d, const Vec3<V> &g, V (&virial)[virial_size])
{
  virial[0] += d.x * g.x;
  virial[1] += d.y * g.y;
  virial[2] += d.z * g.z;
  virial[3] += d.x * g.y;
  virial[4] += d.x * g.z;
  virial[5] += d.y * g.z;
}

template <class V> struct PairTerm {
  V value;
  V slope;
  Vec3<V> d;

  // For kernels that subtract the floor once for all their pairs.
  V uncut;
  decltype(V{} < V{}) inside;

  [[nodiscard]] GPUCOORD_INLINE Vec3<V> gradient() const { return d * slope; }
};

// A gradient is with respect to the site that its separation points to.
template <class Form, int pairs, class V, class Mask>
GPUCOORD_INLINE void pair_terms(const Form &form, const Vec3<V> (&separation)[pairs],
                                const Mask (&listed)[pairs], PairTerm<V> (&term)[pairs])
{
  V r2[pairs];
  decltype(V{} < V{}) inside[pairs];
  ValueAndSlope<V> s[pairs];
  GPUCOORD_UNROLL
  for (int p = 0; p < pairs; ++p) {
    term[p].d = form.measure(separation[p]);
    r2[p] = norm2(term[p].d);
    inside[p] = listed[p] && r2[p] < splat<V>(form.cutoff2);
    if constexpr (!takes_several_pairs<Form>) s[p] = form.at(r2[p], inside[p]);
  }
  if constexpr (takes_several_pairs<Form>) form.at(r2, inside, s);
  GPUCOORD_UNROLL
  for (int p = 0; p < pairs; ++p)
    term[p] = {inside[p] ? s[p].value - form.floor : V{}, s[p].slope, term[p].d, s[p].value,
               inside[p]};
}

template <class Form, class V, class Mask>
GPUCOORD_INLINE PairTerm<V> pair_term(const Form &form, const Vec3<V> &separation, Mask listed)
{
  const Vec3<V> separations[1] = {separation};
  const Mask masks[1] = {listed};
  PairTerm<V> term[1];
  pair_terms(form, separations, masks, term);
  return term[0];
}

} // namespace gpucoord
