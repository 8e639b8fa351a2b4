// softmax and softmin. Exponentials are taken relative to the peak, so none overflows.
#pragma once

#include "ops/base/reduction.h"

namespace gpucoord {

struct SoftExtremum {
  static constexpr Kernel kernel{"soft extremum", Role::reduction};
  static constexpr ReductionStyle styles[] = {{"softmax", ReductionStyle::Takes::width},
                                              {"softmin", ReductionStyle::Takes::width}};

  double width; // Negative for a minimum.

  GPUCOORD_INLINE SoftExtremum(const Reduction &given, const ArrayTotals & /*totals*/)
      : width(given.is_second ? -given.width : given.width)
  {
  }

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

namespace registered {
using soft_extremum = List<SoftExtremum>;
}

} // namespace gpucoord
