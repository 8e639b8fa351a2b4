// A reduction makes one value of the numbers n on an array's sites, or of the distances of its
// pairs. Its kernel is made from a Reduction and the array's totals, and has:
//
//   static constexpr ReductionStyle styles[];   one or two names that users know it by
//   double level(n)                 what it needs the largest of, unless it is WithoutPeak
//   void add(n, sums)               with that largest level in sums.peak
//   double value(sums)
//   double slope(n, sums)           the derivative of the value by one site's n, per unit of weight
//   double by_weight(n, sums)       the derivative of the value by that site's weight
#pragma once

#include "core/switching.h"
#include "device/kernel.h"

#include <string_view>

namespace gpucoord {

// The share of a kernel round n that lies between two bounds.
struct Window {
  double lower = 0;
  double upper = 0;
  double width = 0; // A Gaussian's standard deviation, or half a triangle's base.
  bool triangular = false;
};

struct ReductionStyle {
  enum class Takes : std::uint8_t { nothing, threshold, window, order, width };

  const char *name;
  Takes takes = Takes::nothing;
  bool keeps_unit = true;    // The value has the unit of the numbers.
  bool reads_totals = false; // So its sums can be formed only once those are known.
  bool allows_float = true;  // Otherwise rounding could pick another site.
  const char *width_name = "reduce's W";
};

struct Reduction {
  std::uint32_t id = kernel_id("sum");
  bool is_second = false; // Of its kernel's two styles.
  ReductionStyle style{"sum"};

  Switch threshold; // A function of n.
  Window window;
  int order = 0;
  double width = 0;

  // Only for distances: the numbers are those of the pairs, and not their sums by site.
  bool over_pairs = false;

  template <class Kind> static Reduction of(std::size_t style = 0)
  {
    Reduction reduction;
    reduction.id = id_of<Kind>;
    reduction.is_second = style == 1;
    reduction.style = Kind::styles[style];
    return reduction;
  }

  [[nodiscard]] bool is(std::string_view name) const { return name == style.name; }
  [[nodiscard]] GPUCOORD_INLINE bool is_linear() const { return id == sum_id && !over_pairs; }
  [[nodiscard]] bool reads_totals() const { return style.reads_totals || over_pairs; }

  // Whether it changes only in steps, and so has no slope.
  [[nodiscard]] bool is_step() const
  {
    return style.takes == ReductionStyle::Takes::threshold && threshold.is_step();
  }

  [[nodiscard]] auto tied() const
  {
    return std::tuple(id, is_second, threshold.tied(), window.lower, window.upper, window.width,
                      window.triangular, order, width, over_pairs);
  }

  // As the log shows it.
  [[nodiscard]] std::string words() const;

private:
  static constexpr std::uint32_t sum_id = kernel_id("sum");
};

// What a reduction knows of the whole array before it starts.
struct ArrayTotals {
  double sites;
  double sum;
};

// Levels that differ only by rounding, as on a lattice, are equal.
GPUCOORD_INLINE bool ties_with(double level, double peak)
{
  return level >= peak - 1e-10 * std::abs(peak);
}

// Over some or all of an array's sites. With a peak, `first` is in units of exp(peak), and `second`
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

  // A level's part of `first`. A distance of the points path may differ in its last bit from the
  // one that set the peak, which a sharp extremum must not magnify.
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
