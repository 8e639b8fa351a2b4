// The atomic operations whose outcome doesn't depend on their order. Floating-point addition is not
// among them.
#pragma once

#include "core/portable.h"

#include <cstdint>
#include <cstring>

namespace gpucoord {

using Word = unsigned long long; // As CUDA's atomics spell 64 bits.

// Returns the old value.
template <class T> GPUCOORD_INLINE T atomic_add(T *target, T amount)
{
#ifdef __CUDA_ARCH__
  return atomicAdd(target, amount);
#else
  return __atomic_fetch_add(target, amount, __ATOMIC_RELAXED);
#endif
}

// Stores `value` if the target is zero. Returns the old value.
GPUCOORD_INLINE Word atomic_claim(Word *target, Word value)
{
#ifdef __CUDA_ARCH__
  return atomicCAS(target, 0, value);
#else
  Word old = __atomic_load_n(target, __ATOMIC_RELAXED);
  if (old == 0)
    __atomic_compare_exchange_n(target, &old, value, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
  return old;
#endif
}

// For numbers that aren't negative, whose bits are in the order of their values.
GPUCOORD_INLINE void atomic_max(double *target, double value)
{
#ifdef __CUDA_ARCH__
  if (value > *static_cast<volatile double *>(target))
    atomicMax(reinterpret_cast<Word *>(target), static_cast<Word>(__double_as_longlong(value)));
#else
  double old = 0;
  __atomic_load(target, &old, __ATOMIC_RELAXED);
  while (old < value && !__atomic_compare_exchange(target, &old, &value, true, __ATOMIC_RELAXED,
                                                   __ATOMIC_RELAXED)) {
  }
#endif
}

} // namespace gpucoord
