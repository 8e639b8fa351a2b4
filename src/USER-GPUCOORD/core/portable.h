// What lets one piece of arithmetic serve scalars, SIMD vectors and the threads of any GPU.
// SYCL needs no marks on its functions.
#pragma once

#include <cmath>

// Always inlined: the host kernels are compiled once for each instruction set, and an out-of-line
// copy from one of them could be picked by the linker for all.
#define GPUCOORD_HOST_INLINE inline __attribute__((always_inline))
#ifdef __CUDACC__
#define GPUCOORD_INLINE __host__ __device__ __forceinline__
#define GPUCOORD_LAMBDA
#elif defined(__HIP__)
#define GPUCOORD_INLINE __attribute__((host, device)) GPUCOORD_HOST_INLINE
#define GPUCOORD_LAMBDA __attribute__((always_inline))
#else
#define GPUCOORD_LAMBDA __attribute__((always_inline))
#define GPUCOORD_INLINE GPUCOORD_HOST_INLINE
#endif

// For long functions, of which a copy for each unrolled pair would spill registers.
#ifdef __CUDA_ARCH__
#define GPUCOORD_OUT_OF_LINE_ON_DEVICE __host__ __device__ __noinline__
#else
#define GPUCOORD_OUT_OF_LINE_ON_DEVICE GPUCOORD_INLINE
#endif

// For long functions that few inputs need. Each file, and so each instruction set, has its own
// copy.
#ifdef __CUDACC__
#define GPUCOORD_RARE [[maybe_unused]] static __host__ __device__ __noinline__
#elif defined(__HIP__)
#define GPUCOORD_RARE [[maybe_unused]] static __attribute__((host, device, noinline))
#else
#define GPUCOORD_RARE [[maybe_unused]] static __attribute__((noinline))
#endif

// For loops over a few rows or axes, whose arrays must stay in registers, and for short loops
// of unknown length round those.
#ifdef __CUDA_ARCH__
#define GPUCOORD_UNROLL _Pragma("unroll")
#define GPUCOORD_UNROLL_FULLY _Pragma("unroll")
#define GPUCOORD_UNROLL_TWICE _Pragma("unroll 2")
#define GPUCOORD_ROLLED _Pragma("unroll 1")
#elif defined(__CUDACC__)
#define GPUCOORD_UNROLL
#define GPUCOORD_UNROLL_FULLY
#define GPUCOORD_UNROLL_TWICE
#define GPUCOORD_ROLLED
#else
#define GPUCOORD_UNROLL _Pragma("GCC unroll 8")
#define GPUCOORD_UNROLL_FULLY _Pragma("GCC unroll 32")
#define GPUCOORD_UNROLL_TWICE
#define GPUCOORD_ROLLED _Pragma("GCC unroll 1")
#endif

namespace gpucoord {

// The operations that C++ has no common spelling for. device/host/simd.h adds the vector types.
template <class V> struct Lanes {
  using Scalar = V;
  static constexpr int width = 1;

  static GPUCOORD_INLINE V sqrt(V a) { return std::sqrt(a); }
  static GPUCOORD_INLINE V inverse_sqrt(V a) // For finite, normal arguments only.
  {
#ifdef __CUDA_ARCH__
    if constexpr (sizeof(V) == sizeof(float)) {
      return rsqrtf(a);
    } else {
      // One cubic step takes the hardware's 20 bits to 53.
      V guess;
      asm("rsqrt.approx.ftz.f64 %0, %1;" : "=d"(guess) : "d"(a));
      const V residual = 1 - a * guess * guess;
      return guess + guess * residual * (0.5 + 0.375 * residual);
    }
#else
    return 1 / std::sqrt(a);
#endif
  }
  static GPUCOORD_INLINE V round(V a) { return std::rint(a); }
  static GPUCOORD_OUT_OF_LINE_ON_DEVICE V decay(V a) { return std::exp(-a); } // For a > -700.
  static GPUCOORD_INLINE V inline_decay(V a) { return std::exp(-a); }
  static GPUCOORD_INLINE V atan2(V y, V x) { return std::atan2(y, x); }
  static GPUCOORD_INLINE unsigned below(V a, V b) { return a < b ? 1 : 0; }
  template <class InLane> static GPUCOORD_INLINE V of(const InLane &in_lane) { return in_lane(0); }
  static GPUCOORD_INLINE V get(V a, int /*lane*/) { return a; }
  static GPUCOORD_INLINE void set(V &a, int /*lane*/, V value) { a = value; }

  // 1/a where wanted, else 0. For finite, normal arguments only: the device skips the special cases
  // of a full division.
  static GPUCOORD_INLINE V reciprocal(V a, bool wanted = true)
  {
#ifdef __CUDA_ARCH__
    V guess;
    if constexpr (sizeof(V) == sizeof(float)) {
      asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(guess) : "f"(a));
      return wanted ? guess : 0;
    } else {
      // One cubic step takes the hardware's 20 bits to 53, and keeps a guess of zero.
      asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(guess) : "d"(a));
      guess = __hiloint2double(wanted ? __double2hiint(guess) : 0, 0);
      const V residual = 1 - a * guess;
      return guess + guess * (residual + residual * residual);
    }
#else
    return wanted ? 1 / a : 0;
#endif
  }

  // Also of zero and of infinity, for which the hardware's guess is right and its refinement isn't.
  static GPUCOORD_INLINE V any_reciprocal(V a)
  {
#ifdef __CUDA_ARCH__
    V guess;
    asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(guess) : "d"(a));
    const V residual = 1 - a * guess;
    return std::abs(residual) < 0.5 ? guess + guess * (residual + residual * residual) : guess;
#else
    return 1 / a;
#endif
  }
};

template <class V, class T> GPUCOORD_INLINE V splat(T value)
{
  return static_cast<typename Lanes<V>::Scalar>(value) - V{};
}

template <class T> GPUCOORD_INLINE T lesser(T a, T b) { return b < a ? b : a; }
template <class T> GPUCOORD_INLINE T greater(T a, T b) { return a < b ? b : a; }
template <class T> GPUCOORD_INLINE constexpr T ceil_div(T a, T b) { return (a + b - 1) / b; }

template <class V> GPUCOORD_INLINE V integer_power(V base, int exponent)
{
  V result = (exponent & 1) != 0 ? base : splat<V>(1);
  for (exponent >>= 1; exponent != 0; exponent >>= 1) {
    base *= base;
    if ((exponent & 1) != 0) result *= base;
  }
  return result;
}

} // namespace gpucoord
