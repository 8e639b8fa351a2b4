// The coordination number, for when it feeds another quantity or its neighbours have weights.
#pragma once

#include "colvar/evaluators/bond.h"

namespace gpucoord {

struct NeighborCount {
  static constexpr int capacity = 1;
  static constexpr bool reads_input = false;

  static GPUCOORD_INLINE int width() { return 0; }
  static GPUCOORD_INLINE int vector_width() { return 0; }
  static GPUCOORD_INLINE int parity() { return 1; }
  static auto tied() { return std::tuple(); }

  template <class V>
  static GPUCOORD_INLINE void add(const Bond<V> & /*bond*/, V /*share*/, V * /*sum*/)
  {
  }

  template <class V>
  static GPUCOORD_INLINE Projection<V> project(const Bond<V> & /*bond*/, const V * /*adjoint*/)
  {
    return Projection<V>{};
  }

  static GPUCOORD_INLINE double finish(const SiteSums &site) { return site.count; }

  static GPUCOORD_INLINE void pull_back(const SiteSums & /*site*/, double /*value*/,
                                        const SiteSlopes &slope)
  {
    slope.count = slope.value;
  }
};

} // namespace gpucoord
