// The vector types of one instruction set, as GCC and Clang spell them. Only for the kernels, where
// everything is static or inlined, so that no copy built for a newer CPU escapes.
#pragma once

#include "core/vec3.h"

#include <cstdint>

#ifdef __SSE2__
#include <immintrin.h>
#include <utility>
#endif

#ifndef GPUCOORD_SIMD_BYTES
#define GPUCOORD_SIMD_BYTES 16
#endif

namespace gpucoord {

using Doubles = double __attribute__((vector_size(GPUCOORD_SIMD_BYTES)));
using Integers = std::int64_t __attribute__((vector_size(GPUCOORD_SIMD_BYTES)));
using Floats = float __attribute__((vector_size(GPUCOORD_SIMD_BYTES < 32 ? 16 : 32)));

using Quad = double __attribute__((vector_size(32))); // A position, and one more number.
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
  template <class InLane> static GPUCOORD_INLINE Doubles of(const InLane &in_lane)
  {
    return of(in_lane, std::make_integer_sequence<int, width>{});
  }
  template <class InLane, int... lane>
  static GPUCOORD_INLINE Doubles of(const InLane &in_lane,
                                    std::integer_sequence<int, lane...> /*lanes*/)
  {
    return Doubles{in_lane(lane)...};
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

  // exp(-a) as 2^k exp(r). With r within half of ln 2, 13 terms of the series reach rounding. Where
  // two registers can hold a table, k is in sixteenths, and 8 do. Results below the normal range
  // are zero. The C library's vector form is not portable.
  static GPUCOORD_INLINE Doubles decay(Doubles a)
  {
    constexpr double ln2_high = 0x1.62e42feep-1; // Short, so that its multiples are exact.
    constexpr double ln2_low = 0x1.a39ef35793c76p-33;
    constexpr double steps = width == 8 ? 16 : 1;
    constexpr int terms = width == 8 ? 8 : 13;
    const Doubles shifted_k = shifter - a * (steps / (ln2_high + ln2_low));
    const Doubles k = (shifted_k - shifter) * (1 / steps);
    const Doubles r = (-a - k * ln2_high) - k * ln2_low;
    Doubles series{};
    double coefficient = 1 / (width == 8 ? 5040.0 : 479001600.0); // Of the last term.
#pragma GCC unroll 13
    for (int power = terms - 1; power >= 0; coefficient *= power--)
      series = series * r + coefficient;
#if GPUCOORD_SIMD_BYTES == 64
    constexpr Doubles two_to_sixteenths[] = {
        {0x1.0000000000000p+0, 0x1.0b5586cf9890fp+0, 0x1.172b83c7d517bp+0, 0x1.2387a6e756238p+0,
         0x1.306fe0a31b715p+0, 0x1.3dea64c123422p+0, 0x1.4bfdad5362a27p+0, 0x1.5ab07dd485429p+0},
        {0x1.6a09e667f3bcdp+0, 0x1.7a11473eb0187p+0, 0x1.8ace5422aa0dbp+0, 0x1.9c49182a3f090p+0,
         0x1.ae89f995ad3adp+0, 0x1.c199bdd85529cp+0, 0x1.d5818dcfba487p+0, 0x1.ea4afa2a490dap+0}};
    const Doubles fraction = _mm512_permutex2var_pd(
        two_to_sixteenths[0], reinterpret_cast<__m512i>(shifted_k), two_to_sixteenths[1]);
    return _mm512_maskz_scalef_pd(below(a, 708 - Doubles{}), series * fraction, k);
#else
    using Bits = std::uint64_t __attribute__((vector_size(GPUCOORD_SIMD_BYTES)));
    const auto two_to_k =
        reinterpret_cast<Doubles>((reinterpret_cast<Bits>(shifted_k) + 1023) << 52);
    return a < 708 ? series * two_to_k : Doubles{};
#endif
  }

  static GPUCOORD_INLINE Doubles inline_decay(Doubles a) { return decay(a); }

  // With the ratio of the smaller to the larger brought to within an eighth of a known tangent,
  // nine terms of the series reach rounding.
  static GPUCOORD_INLINE Doubles atan2(Doubles y, Doubles x)
  {
    constexpr double pi = 3.141592653589793;
    constexpr double angle_of_quarters[] = {0.24497866312686414, 0.4636476090008061,
                                            0.6435011087932844, pi / 4};
    const Doubles run = x < 0 ? -x : x;
    const Doubles rise = y < 0 ? -y : y;
    const Doubles small = rise > run ? run : rise;
    const Doubles large = rise > run ? rise : run;
    Doubles tangent{};
    Doubles angle{};
#pragma GCC unroll 4
    for (int k = 0; k < 4; ++k) {
      const auto is_past = small > large * (0.125 + 0.25 * k);
      tangent = is_past ? splat<Doubles>(0.25 * (k + 1)) : tangent;
      angle = is_past ? splat<Doubles>(angle_of_quarters[k]) : angle;
    }
    const Doubles t = (small - tangent * large) * reciprocal(large + tangent * small, large > 0);
    Doubles series{};
#pragma GCC unroll 9
    for (int power = 17; power > 0; power -= 2) series = 1.0 / power - series * (t * t);
    angle += series * t;
    angle = rise > run ? pi / 2 - angle : angle;
    angle = x < 0 ? pi - angle : angle;
    return y < 0 ? -angle : angle;
  }

  struct Quads {
    Doubles of[4];
  };

  // From four numbers for each lane. Compilers would move one number at a time.
  static GPUCOORD_INLINE Quads transposed(const Quad (&q)[width])
  {
#if GPUCOORD_SIMD_BYTES == 64
    // The forms without a mask set off a false alarm in GCC 12.
    constexpr __mmask8 all = 0xFF;
    __m512d two[4];
#pragma GCC unroll 4
    for (int k = 0; k < 4; ++k)
      two[k] = _mm512_maskz_insertf64x4(all, _mm512_castpd256_pd512(q[k + k / 2 * 2]),
                                        q[k + k / 2 * 2 + 2], 1);
    const __m512d xz[] = {_mm512_maskz_unpacklo_pd(all, two[0], two[1]),
                          _mm512_maskz_unpacklo_pd(all, two[2], two[3])};
    const __m512d yw[] = {_mm512_maskz_unpackhi_pd(all, two[0], two[1]),
                          _mm512_maskz_unpackhi_pd(all, two[2], two[3])};
    return {
        { _mm512_maskz_shuffle_f64x2(all, xz[0], xz[1], 0x88),
          _mm512_maskz_shuffle_f64x2(all, yw[0], yw[1], 0x88),
          _mm512_maskz_shuffle_f64x2(all, xz[0], xz[1], 0xDD),
          _mm512_maskz_shuffle_f64x2(all, yw[0], yw[1], 0xDD) }};
#elif GPUCOORD_SIMD_BYTES == 32
    const __m256d xz[] = {_mm256_unpacklo_pd(q[0], q[1]), _mm256_unpacklo_pd(q[2], q[3])};
    const __m256d yw[] = {_mm256_unpackhi_pd(q[0], q[1]), _mm256_unpackhi_pd(q[2], q[3])};
    return {
        { _mm256_permute2f128_pd(xz[0], xz[1], 0x20),
          _mm256_permute2f128_pd(yw[0], yw[1], 0x20),
          _mm256_permute2f128_pd(xz[0], xz[1], 0x31),
          _mm256_permute2f128_pd(yw[0], yw[1], 0x31) }};
#else
    return {{Doubles{q[0][0], q[1][0]}, Doubles{q[0][1], q[1][1]}, Doubles{q[0][2], q[1][2]},
             Doubles{q[0][3], q[1][3]}}};
#endif
  }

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
