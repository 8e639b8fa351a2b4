// The sum or the mean. Over sites, their values need only the field's totals.
#pragma once

#include "colvar/reductions/reduction.h"

namespace gpucoord {

struct Sum : WithoutPeak {
  double factor;
  double mean; // Zero for a sum.

  static GPUCOORD_INLINE void add(double n, ReducedSums &sums) { sums.first += n; }

  [[nodiscard]] GPUCOORD_INLINE double value(const ReducedSums &sums) const
  {
    return factor * sums.first;
  }

  [[nodiscard]] GPUCOORD_INLINE double slope(double /*n*/, const ReducedSums & /*sums*/) const
  {
    return factor;
  }

  [[nodiscard]] GPUCOORD_INLINE double by_weight(double n, const ReducedSums & /*sums*/) const
  {
    return factor * (n - mean);
  }
};

} // namespace gpucoord
