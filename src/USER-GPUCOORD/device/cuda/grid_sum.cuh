// Adds up a few numbers over a whole grid, within the kernel that made them.
//
// The order of additions depends only on the launch's shape, so the bits repeat. That rules out
// floating-point atomics: the last block to arrive adds the blocks' sums instead.
#pragma once

#include "device/cuda/launch.cuh"

#include <cub/block/block_reduce.cuh>

namespace gpucoord {

// Every thread of the grid calls this once. Calls finish(k, total) once for each number.
template <int threads, int count, class Finish>
__device__ void grid_sum(GridSumSpace &space, const double (&own)[count], const Finish &finish)
{
  using BlockSum = cub::BlockReduce<double, threads>;
  __shared__ typename BlockSum::TempStorage storage[count];
  __shared__ bool is_last;
#pragma unroll
  for (int k = 0; k < count; ++k) {
    const double sum = BlockSum(storage[k]).Sum(own[k]);
    if (threadIdx.x == 0) space.block_sums[k][blockIdx.x] = sum;
  }
  if (threadIdx.x == 0) {
    __threadfence();
    // The counter wraps to zero for the next launch.
    is_last = atomicInc(&space.arrivals, gridDim.x - 1) == gridDim.x - 1;
  }
  __syncthreads();
  if (!is_last) return;
  __threadfence();
#pragma unroll
  for (int k = 0; k < count; ++k) {
    double sum = 0;
    for (unsigned block = threadIdx.x; block < gridDim.x; block += threads)
      sum += __ldcg(&space.block_sums[k][block]);
    sum = BlockSum(storage[k]).Sum(sum);
    if (threadIdx.x == 0) finish(k, sum);
  }
}

} // namespace gpucoord
