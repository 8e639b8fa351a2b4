#pragma once

#include "device/cuda/launch.cuh"

#include <cub/warp/warp_reduce.cuh>
#include <cub/warp/warp_scan.cuh>
#include <cuda/std/bit>

namespace gpucoord {

// On a GPU, a team is a warp. All its lanes get each result. CUB works by shuffles here, and leaves
// the storage alone.
struct WarpTeam {
  static constexpr int size = warp_size;
  int lane = static_cast<int>(threadIdx.x % warp_size);

  template <class T> static __device__ T sum(T own)
  {
    __shared__ typename cub::WarpReduce<T>::TempStorage storage;
    return __shfl_sync(all_lanes, cub::WarpReduce<T>(storage).Sum(own), 0);
  }

  static __device__ double max(double own)
  {
    __shared__ cub::WarpReduce<double>::TempStorage storage;
    const auto larger = [](double a, double b) { return greater(a, b); };
    return __shfl_sync(all_lanes, cub::WarpReduce<double>(storage).Reduce(own, larger), 0);
  }

  // The high word of a double orders those that aren't negative.
  static __device__ double bound(double own)
  {
    const int high = own > 0 ? __double2hiint(own) + (isinf(own) ? 0 : 1) : 0;
#if __CUDA_ARCH__ >= 800
    return __hiloint2double(__reduce_max_sync(all_lanes, high), 0);
#else
    return max(__hiloint2double(high, 0));
#endif
  }

  // Over this lane and those before it.
  static __device__ int running_sum(int own)
  {
    __shared__ cub::WarpScan<int>::TempStorage storage;
    int through = 0;
    cub::WarpScan<int>(storage).InclusiveSum(own, through);
    return through;
  }

  static __device__ void barrier() { __syncwarp(); }

  static __device__ bool any(bool own) { return __any_sync(all_lanes, own) != 0; }

  __device__ int append(bool has_one, int &count) const
  {
    const unsigned lanes = __ballot_sync(all_lanes, has_one);
    const int place = count + cuda::std::popcount(lanes & ((1U << lane) - 1));
    count += cuda::std::popcount(lanes);
    return place;
  }
};

} // namespace gpucoord
