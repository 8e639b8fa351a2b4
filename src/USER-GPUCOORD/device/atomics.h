// The atomic operations whose outcome doesn't depend on their order. Floating-point addition is not
// among them. HIP has the host's built-in functions.
#pragma once

#include "core/portable.h"

#include <cstdint>
#include <cstring>

#ifdef __SYCL_DEVICE_ONLY__
#include <sycl/sycl.hpp>
#endif

namespace gpucoord {

using Word = unsigned long long; // As CUDA's atomics spell 64 bits.

#ifdef __SYCL_DEVICE_ONLY__
template <class T>
using SyclAtomic = sycl::atomic_ref<T, sycl::memory_order::relaxed, sycl::memory_scope::device>;
#endif

// Returns the old value.
template <class T> GPUCOORD_INLINE T atomic_add(T *target, T amount)
{
#ifdef __CUDA_ARCH__
  return atomicAdd(target, amount);
#elif defined(__SYCL_DEVICE_ONLY__)
  return SyclAtomic<T>(*target).fetch_add(amount);
#else
  return __atomic_fetch_add(target, amount, __ATOMIC_RELAXED);
#endif
}

// For a target that one thread has to itself. A GPU then needn't wait to read it.
GPUCOORD_INLINE void add_to_own(double *target, double amount)
{
#ifdef __CUDA_ARCH__
  atomicAdd(target, amount);
#else
  *target += amount;
#endif
}

template <class T> GPUCOORD_INLINE T atomic_load(const T *source)
{
#ifdef __CUDA_ARCH__
  return *static_cast<const volatile T *>(source);
#elif defined(__SYCL_DEVICE_ONLY__)
  return SyclAtomic<T>(*const_cast<T *>(source)).load();
#else
  T value;
  __atomic_load(source, &value, __ATOMIC_RELAXED);
  return value;
#endif
}

template <class T> GPUCOORD_INLINE void atomic_store(T *target, T value)
{
#ifdef __CUDA_ARCH__
  *static_cast<volatile T *>(target) = value;
#elif defined(__SYCL_DEVICE_ONLY__)
  SyclAtomic<T>(*target).store(value);
#else
  __atomic_store_n(target, value, __ATOMIC_RELAXED);
#endif
}

// False, and nothing is stored, unless the target is `old`.
template <class T> GPUCOORD_INLINE bool atomic_replace(T *target, T old, T value)
{
#ifdef __CUDA_ARCH__
  return atomicCAS(target, old, value) == old;
#elif defined(__SYCL_DEVICE_ONLY__)
  return SyclAtomic<T>(*target).compare_exchange_strong(old, value);
#else
  return __atomic_compare_exchange(target, &old, &value, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
#endif
}

// Stores `value` if the target is zero. Returns the old value.
template <class T> GPUCOORD_INLINE T atomic_claim(T *target, T value)
{
#ifdef __CUDA_ARCH__
  return atomicCAS(target, T{0}, value);
#else
  T old = 0;
  while ((old = atomic_load(target)) == 0 && !atomic_replace(target, old, value)) {
  }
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
  while ((old = atomic_load(target)) < value && !atomic_replace(target, old, value)) {
  }
#endif
}

} // namespace gpucoord
