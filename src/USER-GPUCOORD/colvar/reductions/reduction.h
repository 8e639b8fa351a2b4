// A reduction makes one value of the numbers n on a field's sites. A non-linear one has:
//
//   double level(n)                 what it needs the largest of, unless it is WithoutPeak
//   void add(n, sums)               with that largest level in sums.peak
//   double value(sums)
//   double slope(n, sums)           the derivative of the value by one site's n
#pragma once

#include "core/switching.h"

namespace gpucoord {

struct Reduction {
  enum class Kind : std::uint8_t { sum, mean, lessthan, morethan, moment, softmax, softmin };
  Kind kind = Kind::sum;
  Switch threshold; // For lessthan and morethan, with r0 = N0 and cutoff = nmax.
  int order = 0;    // For moment.
  double width = 0; // For softmax and softmin.

  [[nodiscard]] GPUCOORD_INLINE bool is_linear() const
  {
    return kind == Kind::sum || kind == Kind::mean;
  }
};

// What a reduction knows of the whole field before it starts.
struct FieldTotals {
  double sites;
  double sum;
};

// Over some or all of a field's sites. With a peak, `first` is in units of exp(peak).
struct ReducedSums {
  double peak;
  double first;
  double second;

  [[nodiscard]] GPUCOORD_INLINE double first_under(double higher_peak) const
  {
    return peak == higher_peak ? first : first * std::exp(peak - higher_peak);
  }
};

struct WithoutPeak {};

} // namespace gpucoord
