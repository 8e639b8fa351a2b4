// lowest and highest. Sites that tie share the slope equally, so their order doesn't matter.
#pragma once

#include "ops/base/reduction.h"

namespace gpucoord {

struct Extremum {
  static constexpr Kernel kernel{"extremum", Role::reduction};
  static constexpr ReductionStyle styles[] = {
      {"lowest", ReductionStyle::Takes::nothing, true, false, false},
      {"highest", ReductionStyle::Takes::nothing, true, false, false}};

  double sign; // Negative for the lowest.

  GPUCOORD_INLINE Extremum(const Reduction &given, const ArrayTotals & /*totals*/)
      : sign(given.is_second ? 1 : -1)
  {
  }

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

namespace registered {
using extremum = List<Extremum>;
}

} // namespace gpucoord
