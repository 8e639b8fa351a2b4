// The distance itself, or one component of it.
#pragma once

#include "colvar/evaluators/evaluator.h"
#include "colvar/reductions/any_reduction.h"

namespace gpucoord {

// A reduction over pairs, and where kernels will find its sums.
struct PairReduction {
  const Reduction *reduction;
  const PairSum *total;
  const ReducedSums *sums;
  double per_visit;
};

GPUCOORD_RARE double slope_of_reduction(const PairReduction &over, double r)
{
  double slope = 0;
  with_reduction(*over.reduction,
                 {over.per_visit * over.total->steepness, over.per_visit * over.total->value},
                 [&](const auto &kind) { slope = kind.slope(r, *over.sums); });
  return slope;
}

struct Distance {
  int component;        // An axis, or -1.
  PairReduction over{}; // If there is one, backward() is the gradient of that.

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
    V scale = Lanes<V>::reciprocal(sloped ? r : splat<V>(1), sloped);
    for (int lane = 0; over.reduction != nullptr && lane < Lanes<V>::width; ++lane) {
      const double inverse = Lanes<V>::get(scale, lane);
      if (inverse != 0)
        Lanes<V>::set(scale, lane, inverse * slope_of_reduction(over, Lanes<V>::get(r, lane)));
    }
    return separation * scale;
  }
};

} // namespace gpucoord
