// The overlap with one reference environment that has the symmetry of a cube, such as that of fcc
// or bcc. Its Gaussians are products along the axes, so all of them take four exponentials.
#pragma once

#include "kernels/bond_evaluator.h"

#include <algorithm>
#include <optional>
#include <vector>

namespace gpucoord {

template <class Number> class CubicEnvironment : public OfSeparation, public SumAsValue {
public:
  using Real = Number;

  static constexpr Kernel kernel{std::is_same_v<Real, float> ? "cubic environment in float"
                                                             : "cubic environment",
                                 Role::bond_evaluator};
  static constexpr int capacity = 1;

  // Empty unless the points are whole shells of the four kinds below. The sharpness is 1 / (4
  // sigma^2), and each point counts for `worth`.
  static std::optional<CubicEnvironment> of(const std::vector<Vec3d> &points, double sharpness,
                                            double worth, double cutoff)
  {
    double unit = HUGE_VAL;
    for (const Vec3d &point : points)
      for (int axis = 0; axis < 3; ++axis)
        if (point[axis] != 0) unit = std::min(unit, std::abs(point[axis]));
    // The factors' rounding grows with their exponents, long before they overflow.
    constexpr double largest_exponent = std::is_same_v<Real, float> ? 84 : 200;
    if (!(4 * sharpness * unit * std::max(cutoff, unit) < largest_exponent)) return {};

    CubicEnvironment made(sharpness, 2 * sharpness * unit);
    std::size_t in_shells = 0;
    for (int shell = 1; shell <= 4; ++shell) {
      const std::vector<Vec3d> members = points_of(shell, unit);
      const auto is_there = [&](const Vec3d &member) {
        return std::any_of(points.begin(), points.end(),
                           [&](const Vec3d &point) { return norm2(point - member) == 0; });
      };
      if (!std::all_of(members.begin(), members.end(), is_there)) continue;
      in_shells += members.size();
      made.height_[shell - 1] =
          static_cast<Real>(worth * std::exp(-sharpness * unit * unit * shell));
    }
    return in_shells == points.size() ? std::optional(made) : std::nullopt;
  }

  static GPUCOORD_INLINE int width() { return 1; }
  static GPUCOORD_INLINE int parity() { return 1; }

  template <class V> GPUCOORD_INLINE void add(const Bond<V> &bond, V share, V *sum) const
  {
    sum[0] += share * overlap(bond.separation).value;
  }

  template <class V>
  GPUCOORD_INLINE Projection<V> project(const Bond<V> &bond, const V *adjoint) const
  {
    const Projection<V> one = overlap(bond.separation);
    return {one.value * adjoint[0], one.gradient * adjoint[0]};
  }

private:
  CubicEnvironment(double sharpness, double rate)
      : sharpness_(static_cast<Real>(sharpness)), rate_(static_cast<Real>(rate))
  {
  }

  // Shell n has the points whose coordinates are whole units, with squares that add up to n: those
  // like (1, 0, 0), (1, 1, 0), (1, 1, 1) and (2, 0, 0).
  static std::vector<Vec3d> points_of(int shell, double unit)
  {
    std::vector<Vec3d> points;
    for (int k = 0; k < 5 * 5 * 5; ++k) {
      const Vec3<int> at{k % 5 - 2, k / 5 % 5 - 2, k / 25 - 2};
      if (norm2(at) == shell) points.push_back(as<double>(at) * unit);
    }
    return points;
  }

  // Along an axis, the Gaussians at plus and minus m units give 2 cosh(m rate x), times factors
  // that all points of a shell share.
  template <class V> [[nodiscard]] GPUCOORD_INLINE Projection<V> overlap(const Vec3<V> &d) const
  {
    using L = Lanes<V>;
    const Vec3<V> down{L::inline_decay(d.x * rate_), L::inline_decay(d.y * rate_),
                       L::inline_decay(d.z * rate_)};
    const Vec3<V> up = products_of_others(down) * L::reciprocal(down.x * down.y * down.z);
    const Vec3<V> c = up + down;
    const Vec3<V> pairs = products_of_others(c);

    const V sum = height_[0] * (c.x + c.y + c.z) + height_[1] * (pairs.x + pairs.y + pairs.z) +
                  height_[2] * c.x * pairs.x + height_[3] * (norm2(c) - 6);
    const auto by = [&](V own, V sum_of_others, V of_others) GPUCOORD_LAMBDA {
      return height_[0] + height_[1] * sum_of_others + height_[2] * of_others +
             2 * height_[3] * own;
    };
    const Vec3<V> by_c{by(c.x, c.y + c.z, pairs.x), by(c.y, c.z + c.x, pairs.y),
                       by(c.z, c.x + c.y, pairs.z)};
    const V gaussian = L::inline_decay(norm2(d) * sharpness_);
    return {gaussian * sum,
            (by_c * (up - down) * splat<V>(rate_) - d * (2 * sharpness_ * sum)) * gaussian};
  }

  template <class V> static GPUCOORD_INLINE Vec3<V> products_of_others(const Vec3<V> &a)
  {
    return {a.y * a.z, a.z * a.x, a.x * a.y};
  }

  Real sharpness_;
  Real rate_;
  Real height_[4]{}; // By shell.
};

} // namespace gpucoord
