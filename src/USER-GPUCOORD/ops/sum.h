// The sum or the mean. Over sites, their values need only the array's totals.
#pragma once

#include "ops/base/reduction.h"

namespace gpucoord {

struct Sum : WithoutPeak {
  static constexpr Kernel kernel{"sum", Role::reduction};
  static constexpr ReductionStyle styles[] = {{"sum"}, {"mean"}};

  double factor;
  double mean; // Zero for a sum.

  GPUCOORD_INLINE Sum(const Reduction &given, const ArrayTotals &totals)
      : factor(given.is_second ? 1 / totals.sites : 1),
        mean(given.is_second ? totals.sum / totals.sites : 0)
  {
  }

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

namespace registered {
using sum = List<Sum>;
}

} // namespace gpucoord
