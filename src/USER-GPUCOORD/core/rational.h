// (1 - x^n) / (1 - x^m), accurate for every x > 0 and in float.
//
// With the geometric sums G_k = 1 + x + ... + x^(k-1) it equals G_n / (G_n + x^n G_(m-n)). All
// terms are positive, so x = 1 is no special case. Beyond 1 the same sums are taken in 1/x, so
// nothing overflows.
#pragma once

#include "core/portable.h"

#ifdef __CUDACC__
#include <cuda/std/bit>
#endif

namespace gpucoord {

template <class V> struct ValueAndSlope {
  V value;
  V slope;
};

template <class V> struct GeometricSum {
  V power;  // z^k
  V sum;    // G_k(z)
  V moment; // z dG_k/dz
};

// By doubling, so the cost grows with log k.
template <class V> GPUCOORD_INLINE GeometricSum<V> geometric_sum(V z, int k)
{
#ifdef __CUDA_ARCH__
  const unsigned top = cuda::std::bit_floor(static_cast<unsigned>(k));
#else
  const unsigned top = 0x80000000U >> __builtin_clz(k);
#endif
  GeometricSum<V> g{z, splat<V>(1), V{}};
  typename Lanes<V>::Scalar terms = 1;
  for (unsigned bit = top / 2; bit != 0; bit /= 2) {
    g.moment += g.power * (g.moment + g.sum * terms);
    g.sum += g.power * g.sum;
    g.power *= g.power;
    terms *= 2;
    if ((k & bit) != 0) {
      g.moment += g.power * terms;
      g.sum += g.power;
      g.power *= z;
      ++terms;
    }
  }
  return g;
}

template <class V> struct RationalValue {
  V value;
  V complement; // 1 - value, without the cancellation
  V slope;
};

template <class V> GPUCOORD_INLINE RationalValue<V> rational(V x, int n, int m)
{
  const V inverse = Lanes<V>::reciprocal(x);
  const auto inner = x <= splat<V>(1);
  const V z = inner ? x : inverse;
  const GeometricSum<V> low = geometric_sum(z, n);
  const GeometricSum<V> high = m == 2 * n ? low : geometric_sum(z, m - n);

  const V power = inner ? low.power : high.power;
  const V above = inner ? low.sum : low.sum * power;
  const V below = inner ? high.sum * power : high.sum;
  const V scale = Lanes<V>::reciprocal(above + below);
  const V product = low.sum * high.sum;
  const V skew = high.moment * low.sum - low.moment * high.sum;
  const V growth = inner ? product * splat<V>(n) + skew : product * splat<V>(m - n) - skew;
  return {above * scale, below * scale, -(power * inverse) * (growth * scale * scale)};
}

} // namespace gpucoord
