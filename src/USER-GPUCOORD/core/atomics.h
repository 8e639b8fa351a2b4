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

template <class T> GPUCOORD_INLINE T atomic_load(const T *source)
{
#ifdef __CUDA_ARCH__
  return *static_cast<const volatile T *>(source);
#else
  return __atomic_load_n(source, __ATOMIC_RELAXED);
#endif
}

template <class T> GPUCOORD_INLINE void atomic_store(T *target, T value)
{
#ifdef __CUDA_ARCH__
  *static_cast<volatile T *>(target) = value;
#else
  __atomic_store_n(target, value, __ATOMIC_RELAXED);
#endif
}

// False, and nothing is stored, unless the target is `old`.
template <class T> GPUCOORD_INLINE bool atomic_replace(T *target, T old, T value)
{
#ifdef __CUDA_ARCH__
  return atomicCAS(target, old, value) == old;
#else
  return __atomic_compare_exchange_n(target, &old, value, false, __ATOMIC_RELAXED,
                                     __ATOMIC_RELAXED);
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

GPUCOORD_INLINE void atomic_max(Word *target, Word value)
{
#ifdef __CUDA_ARCH__
  if (value > *static_cast<volatile Word *>(target)) atomicMax(target, value);
#else
  for (Word old = 0; (old = atomic_load(target)) < value && !atomic_replace(target, old, value);) {
  }
#endif
}

GPUCOORD_INLINE void atomic_min(Word *target, Word value)
{
#ifdef __CUDA_ARCH__
  if (value < *static_cast<volatile Word *>(target)) atomicMin(target, value);
#else
  for (Word old = 0; (old = atomic_load(target)) > value && !atomic_replace(target, old, value);) {
  }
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
