// The distance itself, or one component of it.
#pragma once

#include "colvar/evaluators/evaluator.h"

namespace gpucoord {

struct Distance {
  int component; // An axis, or -1.

  template <class V, class Mask>
  [[nodiscard]] GPUCOORD_INLINE PairValue<V> forward(const Vec3<V> &separation, Mask counted) const
  {
    const V value = component >= 0 ? separation[component] : Lanes<V>::sqrt(norm2(separation));
    return {counted ? value : V{}, counted ? splat<V>(1) : V{}};
  }

  template <class V, class Mask>
  [[nodiscard]] GPUCOORD_INLINE Vec3<V> backward(const Vec3<V> &separation, Mask counted) const
  {
    if (component >= 0) return as<V>(unit_vector(component)) * (counted ? splat<V>(1) : V{});
    const V r = Lanes<V>::sqrt(norm2(separation));
    const auto sloped = counted && r > V{};
    return separation * Lanes<V>::reciprocal(sloped ? r : splat<V>(1), sloped);
  }
};

} // namespace gpucoord
