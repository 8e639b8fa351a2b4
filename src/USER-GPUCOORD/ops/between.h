// A smooth count of the sites between two bounds: one bin of a histogram.
#pragma once

#include "ops/base/reduction.h"

namespace gpucoord {

struct Between : WithoutPeak {
  static constexpr Kernel kernel{"between", Role::reduction};
  static constexpr ReductionStyle styles[] = {{"between", ReductionStyle::Takes::window, false}};

  const Window &window;

  GPUCOORD_INLINE Between(const Reduction &given, const ArrayTotals & /*totals*/)
      : window(given.window)
  {
  }

  // The kernel's weight beyond u widths from its middle, and its density there.
  [[nodiscard]] GPUCOORD_INLINE double beyond(double u) const
  {
    if (!window.triangular) return std::erfc(u * 0.7071067811865476) / 2;
    const double tail = density(u) * density(u) / 2;
    return u > 0 ? tail : 1 - tail;
  }

  [[nodiscard]] GPUCOORD_INLINE double density(double u) const
  {
    return window.triangular ? greater(1 - std::abs(u), 0.0)
                             : 0.3989422804014327 * std::exp(-u * u / 2);
  }

  GPUCOORD_INLINE void add(double n, ReducedSums &sums) const
  {
    const double lower = (window.lower - n) / window.width;
    const double upper = (window.upper - n) / window.width;
    // From the side on which the weights are small, so that they don't cancel.
    const bool mirrored = lower + upper < 0;
    sums.first += beyond(mirrored ? -upper : lower) - beyond(mirrored ? -lower : upper);
  }

  static GPUCOORD_INLINE double value(const ReducedSums &sums) { return sums.first; }

  [[nodiscard]] GPUCOORD_INLINE double slope(double n, const ReducedSums & /*sums*/) const
  {
    const double width = window.width;
    return (density((window.lower - n) / width) - density((window.upper - n) / width)) / width;
  }

  [[nodiscard]] GPUCOORD_INLINE double by_weight(double n, const ReducedSums & /*sums*/) const
  {
    return part_of(*this, n, 0).first;
  }
};

namespace registered {
using between = List<Between>;
}

} // namespace gpucoord
