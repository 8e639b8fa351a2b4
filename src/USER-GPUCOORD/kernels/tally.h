// Sums that many threads add to, such as the bins of one histogram. They are in fixed point, so
// their bits don't depend on the order of the threads.
#pragma once

#include "core/portable.h"
#include "device/atomics.h"

#include <cstddef>

namespace gpucoord {

// In units of 2^-48. Its two parts overlap, so an addition needs no carry, and waits for nothing.
struct Tally {
  static constexpr double units_in_one = 0x1p48;
  static constexpr double low_in_high = 0x1p32;

  Word low;
  Word high;

  // An amount from 0 to 2^16.
  static GPUCOORD_INLINE Word units_of(double amount)
  {
    return static_cast<Word>(amount * units_in_one);
  }

  GPUCOORD_INLINE void add(Word more_low, Word more_high)
  {
    atomic_add(&low, more_low);
    atomic_add(&high, more_high);
  }

  GPUCOORD_INLINE void add(double amount)
  {
    const double in_high = amount * (units_in_one / low_in_high);
    const auto whole = static_cast<Word>(in_high);
    add(static_cast<Word>((in_high - static_cast<double>(whole)) * low_in_high), whole);
  }

  [[nodiscard]] GPUCOORD_INLINE double value() const
  {
    return (static_cast<double>(high) * low_in_high + static_cast<double>(low)) / units_in_one;
  }
};

// Several copies keep the threads out of each other's way.
struct Tallies {
  static constexpr int most_bins = 4096;

  Tally *first = nullptr;
  int bins = 0;
  int copies = 1;

  [[nodiscard]] GPUCOORD_INLINE Tally *copy(int number) const
  {
    return first + std::ptrdiff_t{number % copies} * bins;
  }
};

} // namespace gpucoord
