// The sum or mean over pairs. Over sites they are linear, and need only the field's total.
#pragma once

#include "colvar/reductions/reduction.h"

namespace gpucoord {

struct Sum : WithoutPeak {
  double factor;

  static GPUCOORD_INLINE void add(double n, ReducedSums &sums) { sums.first += n; }

  [[nodiscard]] GPUCOORD_INLINE double value(const ReducedSums &sums) const
  {
    return factor * sums.first;
  }

  [[nodiscard]] GPUCOORD_INLINE double slope(double /*n*/, const ReducedSums & /*sums*/) const
  {
    return factor;
  }
};

} // namespace gpucoord
