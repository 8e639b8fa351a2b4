// A central moment of the sites' numbers.
#pragma once

#include "ops/base/reduction.h"

namespace gpucoord {

struct Moment : WithoutPeak {
  static constexpr Kernel kernel{"moment", Role::reduction};
  static constexpr ReductionStyle styles[] = {
      {"moment", ReductionStyle::Takes::order, false, true}};

  int order;
  double mean;
  double per_site;

  GPUCOORD_INLINE Moment(const Reduction &given, const ArrayTotals &totals)
      : order(given.order), mean(totals.sum / totals.sites), per_site(1 / totals.sites)
  {
  }

  GPUCOORD_INLINE void add(double n, ReducedSums &sums) const
  {
    const double lower = integer_power(n - mean, order - 1);
    sums.first += lower * (n - mean);
    sums.second += lower;
  }

  [[nodiscard]] GPUCOORD_INLINE double value(const ReducedSums &sums) const
  {
    return sums.first * per_site;
  }

  // The second term comes through the mean.
  [[nodiscard]] GPUCOORD_INLINE double slope(double n, const ReducedSums &sums) const
  {
    return order * per_site * (integer_power(n - mean, order - 1) - sums.second * per_site);
  }

  [[nodiscard]] GPUCOORD_INLINE double by_weight(double n, const ReducedSums &sums) const
  {
    const double through_mean = order * sums.second * per_site * (n - mean);
    return per_site * (integer_power(n - mean, order) - value(sums) - through_mean);
  }
};

namespace registered {
using moment = List<Moment>;
}

} // namespace gpucoord
