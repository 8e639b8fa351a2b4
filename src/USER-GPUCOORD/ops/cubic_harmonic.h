// The mean over a site's bonds of a polynomial in their direction that has a cube's symmetry, or a
// tetrahedron's. That for fcc is 1 along the lattice's twelve directions, and averages to 0 over
// the sphere.
#pragma once

#include "ops/base/bond_sum.h"
#include "ops/base/turned.h"

namespace gpucoord {

enum class CubicShape : std::uint8_t {
  fcc,
  simple_cubic, // x^4 + y^4 + z^4
  tetrahedral   // 24 xyz
};

class CubicHarmonic : public OfSeparation {
public:
  static constexpr Kernel kernel{"cubic harmonic", Role::bond_evaluator};
  static constexpr int capacity = 1;
  static constexpr const char *turned_name = "turned cubic harmonic";

  CubicHarmonic(CubicShape shape, double alpha, const Vec3d &angles, bool averaged)
      : shape_(shape), alpha_(alpha), gain_(80080 / (2717 + 16 * alpha)),
        offset_(16 * (alpha - 143) / (2717 + 16 * alpha)), averaged_(averaged),
        axis_{unit_vector(0), unit_vector(1), unit_vector(2)}
  {
    const auto rotate = [](Vec3d &a, Vec3d &b, double angle) {
      const Vec3d turned = a * std::cos(angle) + b * std::sin(angle);
      b = b * std::cos(angle) - a * std::sin(angle);
      a = turned;
    };
    rotate(axis_[0], axis_[1], angles.x);
    rotate(axis_[1], axis_[2], angles.y);
    rotate(axis_[0], axis_[1], angles.z);
  }

  static GPUCOORD_INLINE int width() { return 1; }
  [[nodiscard]] GPUCOORD_INLINE int parity() const
  {
    return shape_ == CubicShape::tetrahedral ? -1 : 1;
  }

  template <class V> GPUCOORD_INLINE void add(const Bond<V> &bond, V share, V *sum) const
  {
    sum[0] += project(bond, &share).value;
  }

  template <class V>
  GPUCOORD_INLINE Projection<V> project(const Bond<V> &bond, const V *adjoint) const
  {
    const Vec3<V> d = bond.direction();
    const Vec3<V> axis[3] = {as<V>(axis_[0]), as<V>(axis_[1]), as<V>(axis_[2])};
    const Vec3<V> u{dot(axis[0], d), dot(axis[1], d), dot(axis[2], d)};
    const auto [value, by_direction] = polynomial(u);
    const Vec3<V> g = by_direction * adjoint[0];
    return {adjoint[0] * value, bond.across(axis[0] * g.x + axis[1] * g.y + axis[2] * g.z)};
  }

  [[nodiscard]] GPUCOORD_INLINE double finish(const SiteSums &site) const
  {
    return averaged_ ? site.sum[0] * site.per_count() : site.sum[0];
  }

  GPUCOORD_INLINE void backward(const SiteSums &site, double value,
                                const SiteAdjoints &adjoint) const
  {
    adjoint.sum[0] = averaged_ ? adjoint.value * site.per_count() : adjoint.value;
    adjoint.count = averaged_ ? -adjoint.sum[0] * value : 0;
  }

private:
  template <class V> [[nodiscard]] GPUCOORD_INLINE Projection<V> polynomial(const Vec3<V> &u) const
  {
    if (shape_ == CubicShape::tetrahedral)
      return {24.0 * u.x * u.y * u.z, Vec3<V>{u.y * u.z, u.z * u.x, u.x * u.y} * splat<V>(24)};
    const Vec3<V> cube = u * u * u;
    const Vec3<V> p = cube * u;
    if (shape_ == CubicShape::simple_cubic) return {p.x + p.y + p.z, cube * splat<V>(4)};
    const V harmonic = p.x * p.y + p.y * p.z + p.z * p.x - alpha_ * p.x * p.y * p.z;
    const auto by = [&](V a, V b) { return a + b - alpha_ * a * b; };
    return {gain_ * harmonic + offset_,
            cube * Vec3<V>{by(p.y, p.z), by(p.z, p.x), by(p.x, p.y)} * splat<V>(4 * gain_)};
  }

  CubicShape shape_;
  double alpha_, gain_, offset_;
  bool averaged_;
  Vec3d axis_[3];
};

struct CubicOrder {
  Switch function;
  double alpha;
  Vec3d angles;         // Turn the lattice's frame, in radians: about z, the new x and the new z.
  bool averaged = true; // Otherwise the value is the sum over the bonds.
  CubicShape shape = CubicShape::fcc;
  bool is_turned = false; // Its inputs then have the axes of a frame.

  [[nodiscard]] auto tied() const
  {
    return std::tuple(function.tied(), alpha, angles.x, angles.y, angles.z, averaged, shape,
                      is_turned);
  }

  void describe(Traits &made, const InputTraits &inputs) const
  {
    describe_directed_bonds(function, made, inputs);
    made.has_axes = made.has_axes || !is_turned;
    if (shape == CubicShape::fcc)
      made.own.citation = "The cubic harmonic: Angioletti-Uberti, Ceriotti, Lee and Finnis, Phys. "
                          "Rev. B 81, 125416 (2010), doi:10.1103/PhysRevB.81.125416";
  }

  [[nodiscard]] std::string words(const InputNames &inputs) const
  {
    const std::string names[] = {"fccubic" + setting("alpha", alpha), "simple cubic",
                                 "tetrahedral"};
    return (averaged ? "" : "unnormalised ") + names[static_cast<int>(shape)] +
           setting("euler", angles.x) + " " + format_number(angles.y) + " " +
           format_number(angles.z) + words_for_bonds(function, inputs);
  }

  [[nodiscard]] std::unique_ptr<Node> make_node(const NodeSetup &setup) const
  {
    const CubicHarmonic plain(shape, alpha, angles, averaged);
    const Shell shell = is_turned ? Shell(Turned<CubicHarmonic>{{}, plain}) : Shell(plain);
    return std::make_unique<BondSum>(setup, function, std::vector{shell});
  }
};

namespace registered {
using cubic_harmonic = List<CubicHarmonic, Turned<CubicHarmonic>>;
}

} // namespace gpucoord
