// The pair function of a reduction over the distances of all pairs. Those are too many to keep an
// adjoint for each, so it forms them anew on the way back.
#pragma once

#include "graph/registered.h"
#include "kernels/points.h"

namespace gpucoord {

// Such a reduction, and where kernels will find its sums.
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

struct ReducedDistance : Separation {
  static constexpr Kernel kernel{"reduced distance", Role::pair_function};

  PairReduction over;

  template <class V, class Mask>
  [[nodiscard]] GPUCOORD_INLINE Vec3<V> backward(const Vec3<V> &separation, Mask counted) const
  {
    if (component >= 0) {
      V slope = counted ? splat<V>(1) : V{};
      for (int lane = 0; lane < Lanes<V>::width; ++lane)
        if (Lanes<V>::get(slope, lane) != 0)
          Lanes<V>::set(slope, lane,
                        slope_of_reduction(over, Lanes<V>::get(separation[component], lane)));
      return as<V>(unit_vector(component)) * slope;
    }
    const V r = Lanes<V>::sqrt(norm2(separation));
    const auto sloped = counted && r > V{};
    V scale = Lanes<V>::reciprocal(sloped ? r : splat<V>(1), sloped);
    for (int lane = 0; lane < Lanes<V>::width; ++lane) {
      const double inverse = Lanes<V>::get(scale, lane);
      if (inverse != 0)
        Lanes<V>::set(scale, lane, inverse * slope_of_reduction(over, Lanes<V>::get(r, lane)));
    }
    return separation * scale;
  }
};

template <class Team, class Use>
GPUCOORD_INLINE void for_each_reduced(const PointTables &tables, const PointSum &pairs,
                                      const Span &span, const Team &team, const Use &use)
{
  for_each_distance(tables, pairs, pairs.function.as<ReducedDistance>().component, span, team, use);
}

} // namespace gpucoord
