// The crystallinity of a molecule: how well the torsions between its axis and its neighbours' match
// those of a crystal, times a smooth count of having enough neighbours.
#pragma once

#include "ops/base/bond_sum.h"
#include "ops/base/smooth_count.h"

#include <cstring>

namespace gpucoord {

// A peak in the torsion, in radians. Parallel axes have a torsion of pi.
struct TorsionKernel {
  double centre;
  double width;
  double height = 1;
  double is_triangular = 0; // A number, since kernels read these from a table of numbers.

  [[nodiscard]] auto tied() const { return std::tie(centre, width, height, is_triangular); }
  bool operator==(const TorsionKernel &other) const { return tied() == other.tied(); }
};

// The sum of the kernels at the angle of (x, y). The slope is by that angle, over x^2 + y^2.
template <class V>
GPUCOORD_OUT_OF_LINE_ON_DEVICE ValueAndSlope<V> kernels_at(const TorsionKernel *kernels, int count,
                                                           V x, V y)
{
  using L = Lanes<V>;
  constexpr double turn = 6.283185307179586;
  const V angle = L::atan2(y, x);
  ValueAndSlope<V> sum{};
  for (const TorsionKernel *own = kernels; own != kernels + count; ++own) {
    const double per_width = 1 / own->width;
    const V off = angle - own->centre;
    const V u = (off - turn * L::round(off * (1 / turn))) * per_width;
    const V downhill = u > V{} ? splat<V>(-1) : splat<V>(1);
    V value = 1 + u * downhill;
    V slope = value > V{} ? downhill : V{};
    value = value > V{} ? value : V{};
    if (own->is_triangular == 0) {
      value = L::inline_decay(0.5 * u * u);
      slope = -u * value;
    }
    sum = {sum.value + own->height * value, sum.slope + own->height * per_width * slope};
  }
  // An axis along the bond leaves the torsion undefined.
  const V length2 = x * x + y * y;
  return {sum.value, sum.slope * L::reciprocal(length2, length2 > least_length * least_length)};
}

struct Torsions : OfInputs<3> {
  static constexpr Kernel kernel{"torsions", Role::bond_evaluator};
  static constexpr int capacity = 1;
  static constexpr bool reads_own_input = true;

  int kernels;
  Reduction enough; // Of the count.

  static GPUCOORD_INLINE int width() { return 1; }
  static GPUCOORD_INLINE int input_width() { return 3; }

  template <class V> GPUCOORD_INLINE void add(const Bond<V> &bond, V share, V *sum) const
  {
    sum[0] += share * torsion_of(bond).value;
  }

  template <class V>
  GPUCOORD_INLINE Projection<V> project(const Bond<V> &bond, const V *adjoint) const
  {
    const Torsion<V> t = torsion_of(bond);
    const Vec3<V> by_direction =
        (t.own * dot(t.bond, t.other) + t.other * dot(t.bond, t.own)) * t.by_x +
        cross(t.own, t.other) * t.by_y;
    return {t.value * adjoint[0], bond.across(by_direction * adjoint[0])};
  }

  template <class V>
  GPUCOORD_INLINE void add_input_adjoints(const Bond<V> &bond, V share, const V *adjoint,
                                          V *of_input) const
  {
    const Torsion<V> t = torsion_of(bond);
    add_by_axis(t, t.own, -t.by_y, share * adjoint[0], of_input);
  }

  template <class V>
  GPUCOORD_INLINE void add_own_adjoints(const Bond<V> &bond, V share, const V *adjoint,
                                        V *of_input) const
  {
    const Torsion<V> t = torsion_of(bond);
    add_by_axis(t, t.other, t.by_y, share * adjoint[0], of_input);
  }

  [[nodiscard]] GPUCOORD_INLINE double finish(const SiteSums &site) const
  {
    return site.sum[0] * site.per_count() * smooth_count(enough, site.count).value;
  }

  GPUCOORD_INLINE void backward(const SiteSums &site, double value,
                                const SiteAdjoints &adjoint) const
  {
    const ValueAndSlope<double> factor = smooth_count(enough, site.count);
    const double per_count = adjoint.value * site.per_count();
    adjoint.sum[0] = per_count * factor.value;
    adjoint.count = per_count * (site.sum[0] * factor.slope - value);
  }

private:
  // The kernels' value, and its derivatives by the torsion's cosine and sine, before they are
  // scaled.
  template <class V> struct Torsion {
    Vec3<V> bond, own, other;
    V value{}, by_x{}, by_y{};
  };

  template <class V> [[nodiscard]] GPUCOORD_INLINE Torsion<V> torsion_of(const Bond<V> &bond) const
  {
    const V *own = bond.own_input;
    Torsion<V> t{
        bond.direction(), {own[0], own[1], own[2]}, {bond.input[0], bond.input[1], bond.input[2]}};
    const V x = dot(t.bond, t.own) * dot(t.bond, t.other) - dot(t.own, t.other);
    const V y = dot(t.bond, cross(t.own, t.other));
    const auto [value, slope] =
        kernels_at(reinterpret_cast<const TorsionKernel *>(bond.table), kernels, x, y);
    t.value = value;
    t.by_x = -slope * y;
    t.by_y = slope * x;
    return t;
  }

  template <class V>
  static GPUCOORD_INLINE void add_by_axis(const Torsion<V> &t, const Vec3<V> &opposite, V by_y,
                                          V factor, V *of_input)
  {
    const Vec3<V> g =
        (t.bond * dot(t.bond, opposite) - opposite) * t.by_x + cross(opposite, t.bond) * by_y;
    GPUCOORD_UNROLL_FULLY
    for (int k = 0; k < 3; ++k) of_input[k] += g[k] * factor;
  }
};

// Its inputs have axes.
struct Smac {
  static constexpr std::size_t most_kernels = 100;

  Switch function;
  std::vector<TorsionKernel> kernels;
  Reduction enough;

  [[nodiscard]] auto tied() const { return std::tuple(function.tied(), kernels, enough.tied()); }

  void describe(Traits &made, const InputTraits &inputs) const
  {
    if (kernels.empty() || kernels.size() > most_kernels)
      throw Failure("there must be from 1 to " + std::to_string(most_kernels) + " kernels");
    for (const TorsionKernel &own : kernels)
      if (!(own.width > 0)) throw Failure("a kernel's width must be positive");
    require_count(enough);
    if (enough.threshold.shape.formula != nullptr)
      throw Failure("the count of neighbours can't have a custom threshold");
    describe_directed_bonds(function, made, inputs);
    made.own.citation = "SMAC: Giberti, Salvalaglio, Mazzotti and Parrinello, Chem. Eng. Sci. 121, "
                        "51 (2015), doi:10.1016/j.ces.2014.08.032";
  }

  [[nodiscard]] std::string words(const InputNames &inputs) const
  {
    return "smac with " + std::to_string(kernels.size()) + " kernel(s) and neighbours " +
           enough.words() + words_for_bonds(function, inputs);
  }

  [[nodiscard]] std::unique_ptr<Node> make_node(const NodeSetup &setup) const
  {
    std::vector<double> table(kernels.size() * sizeof(TorsionKernel) / sizeof(double));
    std::memcpy(table.data(), kernels.data(), table.size() * sizeof(double));
    const Shell shell(Torsions{{}, count_of(kernels), enough}, table);
    return std::make_unique<BondSum>(setup, function, std::vector{shell});
  }
};

namespace registered {
using smac = List<Torsions>;
}

} // namespace gpucoord
