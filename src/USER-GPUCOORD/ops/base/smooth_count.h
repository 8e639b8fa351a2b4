// lessthan, morethan or between, as the weight of one site.
#pragma once

#include "core/failure.h"
#include "ops/between.h"
#include "ops/threshold.h"

namespace gpucoord {

GPUCOORD_INLINE ValueAndSlope<double> smooth_count(const Reduction &bound, double n)
{
  const auto count_by = [&](const auto &kind) GPUCOORD_LAMBDA {
    return ValueAndSlope<double>{kind.by_weight(n, {}), kind.slope(n, {})};
  };
  return bound.id == id_of<Between> ? count_by(Between(bound, {})) : count_by(Threshold(bound, {}));
}

inline void require_count(const Reduction &bound)
{
  if (bound.id != id_of<Between> && bound.id != id_of<Threshold>)
    throw Failure("a weight must come from lessthan, morethan or between");
}

} // namespace gpucoord
