// A reduction makes one value of the numbers n on a field's sites, or of the distances of its
// pairs. A non-linear one has:
//
//   double level(n)                 what it needs the largest of, unless it is WithoutPeak
//   void add(n, sums)               with that largest level in sums.peak
//   double value(sums)
//   double slope(n, sums)           the derivative of the value by one site's n, per unit of weight
//   double by_weight(n, sums)       the derivative of the value by that site's weight
#pragma once

#include "core/switching.h"

namespace gpucoord {

// The share of a kernel round n that lies between two bounds.
struct Window {
  double lower = 0;
  double upper = 0;
  double width = 0; // A Gaussian's standard deviation, or half a triangle's base.
  bool triangular = false;
};

struct Reduction {
  // clang-format off
  enum class Kind : std::uint8_t {
    sum, mean, lessthan, morethan, between, moment, softmax, softmin, min, lowest, highest
  };
  // clang-format on
  Kind kind = Kind::sum;
  Switch threshold; // For lessthan and morethan: a function of n.
  Window window;    // For between.
  int order = 0;    // For moment.
  double width = 0; // For softmax and softmin, and the beta of min.

  // Only for a field of distances: the numbers are those of its pairs, and not their sums by site.
  bool over_pairs = false;

  // The batch sets this for an order parameter, whose sites count by their weights.
  bool weighted = false;

  [[nodiscard]] GPUCOORD_INLINE bool is_linear() const
  {
    return (kind == Kind::sum || kind == Kind::mean) && !over_pairs;
  }

  // Whether its sums can be formed only once the field's totals are known.
  [[nodiscard]] bool reads_totals() const { return kind == Kind::moment || over_pairs; }

  [[nodiscard]] auto tied() const
  {
    return std::tuple(kind, threshold.tied(), window.lower, window.upper, window.width,
                      window.triangular, order, width, over_pairs);
  }

  // Whether the value has the unit of the numbers.
  [[nodiscard]] bool keeps_unit() const { return kind <= Kind::mean || kind >= Kind::softmax; }
};

// What a reduction knows of the whole field before it starts.
struct FieldTotals {
  double sites;
  double sum;
};

// Levels that differ only by rounding, as on a lattice, are equal.
GPUCOORD_INLINE bool ties_with(double level, double peak)
{
  return level >= peak - 1e-10 * std::abs(peak);
}

// Over some or all of a field's sites. With a peak, `first` is in units of exp(peak), and `second`
// counts the sites at the peak.
struct ReducedSums {
  double peak;
  double first;
  double second;

  [[nodiscard]] GPUCOORD_INLINE ReducedSums under(double higher_peak) const
  {
    if (peak == higher_peak) return *this;
    return {higher_peak, first * std::exp(peak - higher_peak),
            ties_with(peak, higher_peak) ? second : 0};
  }

  // A level's part of `first`. A walk's distance may differ in its last bit from the one that set
  // the peak, which a sharp extremum must not magnify.
  [[nodiscard]] GPUCOORD_INLINE double share(double level) const
  {
    return (level >= peak - 1e-15 * std::abs(peak) ? 1 : std::exp(level - peak)) / first;
  }
};

struct WithoutPeak {};

// What one site with a weight of 1 adds.
template <class Kind> GPUCOORD_INLINE ReducedSums part_of(const Kind &kind, double n, double peak)
{
  ReducedSums part{peak, 0, 0};
  kind.add(n, part);
  return part;
}

} // namespace gpucoord
