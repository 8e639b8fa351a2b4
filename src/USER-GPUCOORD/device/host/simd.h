// The vector types of one instruction set, as GCC and Clang spell them. Only for the kernels, where
// everything is static or inlined, so that no copy built for a newer CPU escapes.
#pragma once

#include "core/vec3.h"

#include <cstdint>

#ifdef __SSE2__
#include <immintrin.h>
#endif

#ifndef GPUCOORD_SIMD_BYTES
#define GPUCOORD_SIMD_BYTES 16
#endif

namespace gpucoord {

using Doubles = double __attribute__((vector_size(GPUCOORD_SIMD_BYTES)));
using Integers = std::int64_t __attribute__((vector_size(GPUCOORD_SIMD_BYTES)));
using Floats = float __attribute__((vector_size(GPUCOORD_SIMD_BYTES < 32 ? 16 : 32)));

constexpr int double_lanes = sizeof(Doubles) / sizeof(double);
constexpr int float_lanes = sizeof(Floats) / sizeof(float);

template <> struct Lanes<Floats> {
  using Scalar = float;

  // A bit for each lane where a < b.
  static GPUCOORD_INLINE unsigned below(Floats a, Floats b)
  {
#if GPUCOORD_SIMD_BYTES >= 32
    return _mm256_movemask_ps(_mm256_cmp_ps(a, b, _CMP_LT_OQ));
#elif defined(__SSE2__)
    return _mm_movemask_ps(_mm_cmplt_ps(a, b));
#else
    unsigned bits = 0;
    for (int lane = 0; lane < float_lanes; ++lane) bits |= (a[lane] < b[lane] ? 1U : 0U) << lane;
    return bits;
#endif
  }

  static GPUCOORD_INLINE Floats load(const float *from)
  {
    Floats a;
    __builtin_memcpy(&a, from, sizeof a);
    return a;
  }
};

template <> struct Lanes<Doubles> {
  using Scalar = double;
  static constexpr int width = double_lanes;

  static GPUCOORD_INLINE Doubles reciprocal(Doubles a) { return 1 / a; }
  static GPUCOORD_INLINE Doubles any_reciprocal(Doubles a) { return 1 / a; }
  template <class Mask> static GPUCOORD_INLINE Doubles reciprocal(Doubles a, Mask wanted)
  {
    return wanted ? 1 / a : Doubles{};
  }
  static GPUCOORD_INLINE double get(Doubles a, int lane) { return a[lane]; }
  static GPUCOORD_INLINE void set(Doubles &a, int lane, double value) { a[lane] = value; }

  static GPUCOORD_INLINE Doubles sqrt(Doubles a)
  {
    for (int lane = 0; lane < width; ++lane) a[lane] = __builtin_sqrt(a[lane]);
    return a;
  }

  static GPUCOORD_INLINE Doubles inverse_sqrt(Doubles a)
  {
#if GPUCOORD_SIMD_BYTES == 64
    // The divider is the busiest unit, so this takes the hardware's 14 bits to 53 without it.
    const Doubles guess = _mm512_maskz_rsqrt14_pd(0xFF, a);
    const Doubles e = 1 - a * guess * guess;
    return guess + guess * e * (0.5 + e * (0.375 + e * 0.3125));
#else
    return 1 / sqrt(a);
#endif
  }

  static GPUCOORD_INLINE Doubles load(const double *from)
  {
    Doubles a;
    __builtin_memcpy(&a, from, sizeof a);
    return a;
  }

  // Adding 1.5 * 2^52 pushes the fraction out of the mantissa, on any instruction set.
  static constexpr double shifter = 6755399441055744.0;
  static GPUCOORD_INLINE Doubles round(Doubles a) { return (a + shifter) - shifter; }

  // exp(-a) as 2^k exp(r), with r within half of ln 2, where 13 terms of the series reach rounding.
  // Results below the normal range are zero. The C library's vector form is not portable.
  static GPUCOORD_INLINE Doubles decay(Doubles a)
  {
    constexpr double ln2_high = 0x1.62e42feep-1; // Short, so that its multiples are exact.
    constexpr double ln2_low = 0x1.a39ef35793c76p-33;
    const Doubles shifted_k = shifter - a * (1 / (ln2_high + ln2_low));
    const Doubles k = shifted_k - shifter;
    const Doubles r = (-a - k * ln2_high) - k * ln2_low;
    Doubles series{};
    double coefficient = 1 / 479001600.0; // 1/12!
#pragma GCC unroll 13
    for (int power = 12; power >= 0; coefficient *= power--) series = series * r + coefficient;
    using Bits = std::uint64_t __attribute__((vector_size(GPUCOORD_SIMD_BYTES)));
    const auto two_to_k =
        reinterpret_cast<Doubles>((reinterpret_cast<Bits>(shifted_k) + 1023) << 52);
    return a < 708 ? series * two_to_k : Doubles{};
  }

  static GPUCOORD_INLINE Doubles inline_decay(Doubles a) { return decay(a); }

  static GPUCOORD_INLINE unsigned below(Doubles a, Doubles b)
  {
#if GPUCOORD_SIMD_BYTES == 64
    return _mm512_cmp_pd_mask(a, b, _CMP_LT_OQ);
#elif GPUCOORD_SIMD_BYTES == 32
    return _mm256_movemask_pd(_mm256_cmp_pd(a, b, _CMP_LT_OQ));
#else
    return (a[0] < b[0] ? 1U : 0U) | (a[1] < b[1] ? 2U : 0U);
#endif
  }

  static GPUCOORD_INLINE double sum(Doubles a)
  {
    double total = 0;
    for (int lane = 0; lane < width; ++lane) total += a[lane];
    return total;
  }

  static GPUCOORD_INLINE Integers indices()
  {
    Integers index{};
    for (int lane = 0; lane < width; ++lane) index[lane] = lane;
    return index;
  }
};

} // namespace gpucoord
