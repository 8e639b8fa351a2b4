// An evaluator says what one pair adds to its row's number. It has two functions of the separation,
// which points to the row. Each takes scalars or SIMD vectors, and gives zeros where a pair is not
// `counted`:
//
//   PairValue<V> forward(const Vec3<V> &separation, Mask counted) const;
//   Vec3<V> backward(const Vec3<V> &separation, Mask counted) const;   // The value's gradient.
#pragma once

#include "core/vec3.h"

namespace gpucoord {

template <class V> struct PairValue {
  V value;
  V steepness; // No component of the gradient is larger.
};

struct PairSum {
  double value;

  // The sum of the pairs' own. For distances, that is the number of pairs. An order parameter has
  // the sum of its weights here.
  double steepness;
};

template <class V> GPUCOORD_INLINE V largest_component(const Vec3<V> &a)
{
  return greater(greater(greater(a.x, -a.x), greater(a.y, -a.y)), greater(a.z, -a.z));
}

} // namespace gpucoord
