#pragma once

#include "core/portable.h"

namespace gpucoord {

// What a parallel reduction carries: some sums, then some maxima.
template <int sums, int maxima = 0> struct Tally {
  static constexpr int size = sums + maxima;
  double entry[size];

  static GPUCOORD_INLINE Tally empty()
  {
    Tally tally{};
    for (int k = sums; k < size; ++k) tally.entry[k] = -HUGE_VAL;
    return tally;
  }

  static GPUCOORD_INLINE double combine(int k, double a, double b)
  {
    return k < sums ? a + b : greater(a, b);
  }

  GPUCOORD_INLINE void merge(const Tally &other)
  {
    for (int k = 0; k < size; ++k) entry[k] = combine(k, entry[k], other.entry[k]);
  }

  GPUCOORD_INLINE double &operator[](int k) { return entry[k]; }
  GPUCOORD_INLINE double operator[](int k) const { return entry[k]; }
};

} // namespace gpucoord
