// Adds up a Tally over a whole grid, within the kernel that made it.
//
// The order of additions depends only on the launch's shape, so the bits repeat. That rules out
// floating-point atomics: the last block to arrive adds the blocks' sums instead.
#pragma once

#include "core/tally.h"
#include "cuda/context.cuh"

namespace gpucoord {

constexpr int warp_size = 32;
constexpr unsigned all_lanes = 0xFFFFFFFFU;

template <class T> __device__ T warp_sum(T value)
{
  for (int step = warp_size / 2; step > 0; step /= 2)
    value += __shfl_xor_sync(all_lanes, value, step);
  return value;
}

// The result is in the threads numbered below Sum::size, an entry each.
template <int threads, class Sum> __device__ double block_sum(Sum sum)
{
  __shared__ double of_warp[threads / warp_size][Sum::size];
#pragma unroll
  for (int k = 0; k < Sum::size; ++k) {
    for (int step = warp_size / 2; step > 0; step /= 2)
      sum[k] = Sum::combine(k, sum[k], __shfl_xor_sync(all_lanes, sum[k], step));
    if (threadIdx.x % warp_size == 0) of_warp[threadIdx.x / warp_size][k] = sum[k];
  }
  __syncthreads();
  const auto k = static_cast<int>(threadIdx.x);
  if (k >= Sum::size) return 0;
  double entry = of_warp[0][k];
  for (int warp = 1; warp < threads / warp_size; ++warp)
    entry = Sum::combine(k, entry, of_warp[warp][k]);
  return entry;
}

// Every thread of the grid calls this once. Calls finish(k, total) once for each entry.
template <int threads, class Sum, class Finish>
__device__ void grid_sum(const GridSumSpace &space, const Sum &sum, const Finish &finish)
{
  __shared__ bool is_last;
  const auto k = static_cast<int>(threadIdx.x);
  double entry = block_sum<threads>(sum);
  if (gridDim.x > 1) {
    if (k < Sum::size) {
      space.block_sums[k * gridDim.x + blockIdx.x] = entry;
      __threadfence();
    }
    __syncthreads();
    // The counter wraps to zero for the next launch.
    if (k == 0) is_last = atomicInc(space.arrivals, gridDim.x - 1) == gridDim.x - 1;
    __syncthreads();
    if (!is_last) return;
    __threadfence();
    Sum total = Sum::empty();
    for (unsigned block = threadIdx.x; block < gridDim.x; block += threads) {
#pragma unroll
      for (int e = 0; e < Sum::size; ++e)
        total[e] = Sum::combine(e, total[e], __ldcg(&space.block_sums[e * gridDim.x + block]));
    }
    entry = block_sum<threads>(total);
  }
  if (k < Sum::size) finish(k, entry);
}

} // namespace gpucoord
