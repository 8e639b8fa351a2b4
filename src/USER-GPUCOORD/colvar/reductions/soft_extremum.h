// softmax and softmin. Exponentials are taken relative to the peak, so none overflows.
#pragma once

#include "colvar/reductions/reduction.h"

namespace gpucoord {

struct SoftExtremum {
  double width; // Negative for a minimum.

  [[nodiscard]] GPUCOORD_INLINE double level(double n) const { return n / width; }

  GPUCOORD_INLINE void add(double n, ReducedSums &sums) const
  {
    sums.first += std::exp(level(n) - sums.peak);
  }

  [[nodiscard]] GPUCOORD_INLINE double value(const ReducedSums &sums) const
  {
    return width * (sums.peak + std::log(sums.first));
  }

  [[nodiscard]] GPUCOORD_INLINE double slope(double n, const ReducedSums &sums) const
  {
    return sums.share(level(n));
  }

  [[nodiscard]] GPUCOORD_INLINE double by_weight(double n, const ReducedSums &sums) const
  {
    return width * sums.share(level(n));
  }
};

} // namespace gpucoord
