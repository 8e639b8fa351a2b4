// How far a site lies from the middle of its neighbours: the length of its mean bond.
#pragma once

#include "ops/base/bond_sum.h"

namespace gpucoord {

struct MeanBond : OfSeparation {
  static constexpr Kernel kernel{"mean bond", Role::bond_evaluator};
  static constexpr int capacity = 3;

  static GPUCOORD_INLINE int width() { return 3; }
  static GPUCOORD_INLINE int parity() { return -1; }

  template <class V> static GPUCOORD_INLINE void add(const Bond<V> &bond, V share, V *sum)
  {
    for (int k = 0; k < 3; ++k) sum[k] += share * bond.separation[k];
  }

  template <class V>
  static GPUCOORD_INLINE Projection<V> project(const Bond<V> &bond, const V *adjoint)
  {
    const Vec3<V> along{adjoint[0], adjoint[1], adjoint[2]};
    return {dot(along, bond.separation), along};
  }

  static GPUCOORD_INLINE double finish(const SiteSums &site)
  {
    return scale_vector<capacity>(site.sum, 3, site.per_count());
  }

  static GPUCOORD_INLINE void backward(const SiteSums &site, double value,
                                       const SiteAdjoints &adjoint)
  {
    scale_vector_backward<capacity>(site.sum, 3, site.per_count(), value, adjoint);
  }
};

struct OffCentre {
  Switch function;

  [[nodiscard]] auto tied() const { return function.tied(); }

  void describe(Traits &made, const InputTraits &inputs) const
  {
    describe_directed_bonds(function, made, inputs);
  }

  [[nodiscard]] std::string words(const InputNames &inputs) const
  {
    return "the mean bond" + words_for_bonds(function, inputs);
  }

  [[nodiscard]] std::unique_ptr<Node> make_node(const NodeSetup &setup) const
  {
    return std::make_unique<BondSum>(setup, function, std::vector{Shell(MeanBond{})});
  }
};

namespace registered {
using off_centre = List<MeanBond>;
}

} // namespace gpucoord
