// lowest and highest. Sites that tie share the slope equally, so their order doesn't matter.
#pragma once

#include "colvar/reductions/reduction.h"

namespace gpucoord {

struct Extremum {
  double sign; // Negative for the lowest.

  [[nodiscard]] GPUCOORD_INLINE double level(double n) const { return sign * n; }

  GPUCOORD_INLINE void add(double n, ReducedSums &sums) const
  {
    if (ties_with(level(n), sums.peak)) ++sums.second;
  }

  [[nodiscard]] GPUCOORD_INLINE double value(const ReducedSums &sums) const
  {
    return sign * sums.peak;
  }

  [[nodiscard]] GPUCOORD_INLINE double slope(double n, const ReducedSums &sums) const
  {
    return ties_with(level(n), sums.peak) ? 1 / sums.second : 0;
  }

  static GPUCOORD_INLINE double by_weight(double /*n*/, const ReducedSums & /*sums*/) { return 0; }
};

} // namespace gpucoord
