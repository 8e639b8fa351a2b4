// min: beta / log(sum of exp(beta/n)), with the exponentials relative to the peak.
#pragma once

#include "ops/base/reduction.h"

namespace gpucoord {

struct InverseMinimum {
  static constexpr Kernel kernel{"inverse minimum", Role::reduction};
  static constexpr ReductionStyle styles[] = {
      {"min", ReductionStyle::Takes::width, true, false, false, "reduce min's BETA"}};

  double beta;

  GPUCOORD_INLINE InverseMinimum(const Reduction &given, const ArrayTotals & /*totals*/)
      : beta(given.width)
  {
  }

  // A site without neighbours, whose n is zero or a rounding error below, takes the value to zero.
  [[nodiscard]] GPUCOORD_INLINE double level(double n) const
  {
    constexpr double highest = 1e300;
    return n <= 0 && n > -1e-12 ? highest : lesser(beta / n, highest);
  }

  GPUCOORD_INLINE void add(double n, ReducedSums &sums) const
  {
    sums.first += std::exp(level(n) - sums.peak);
  }

  [[nodiscard]] GPUCOORD_INLINE double value(const ReducedSums &sums) const
  {
    return beta / (sums.peak + std::log(sums.first));
  }

  [[nodiscard]] GPUCOORD_INLINE double slope(double n, const ReducedSums &sums) const
  {
    const double value_over_n = level(n) / (sums.peak + std::log(sums.first));
    return value_over_n * value_over_n * sums.share(level(n));
  }

  [[nodiscard]] GPUCOORD_INLINE double by_weight(double n, const ReducedSums &sums) const
  {
    return -value(sums) * value(sums) / beta * sums.share(level(n));
  }
};

namespace registered {
using inverse_minimum = List<InverseMinimum>;
}

} // namespace gpucoord
