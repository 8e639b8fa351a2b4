// The CUDA runtime as one variable sees it: a device, a stream, memory, and checked launches.
#pragma once

#include "core/failure.h"

#include <cuda_runtime.h>
#include <nvtx3/nvToolsExt.h>

namespace gpucoord {

void check(cudaError_t status, const char *action);

// A range in a profiler's timeline.
struct NvtxRange {
  explicit NvtxRange(const char *name) { nvtxRangePushA(name); }
  NvtxRange(const NvtxRange &) = delete;
  NvtxRange &operator=(const NvtxRange &) = delete;
  ~NvtxRange() { nvtxRangePop(); }
};

// Where a grid's blocks meet to add up their sums: see grid_sum.cuh.
struct GridSumSpace {
  static constexpr int max_blocks = 2048;
  static constexpr int max_entries = 16;

  double *block_sums;
  unsigned *arrivals;
  double *result; // In host memory, which the device writes directly.
  double *copy;   // In device memory, for a later kernel.
};

class CudaContext {
public:
  explicit CudaContext(int device) : device_(device) {}
  CudaContext(const CudaContext &) = delete;
  CudaContext &operator=(const CudaContext &) = delete;
  ~CudaContext();

  // Later work goes to this stream.
  void activate(cudaStream_t stream);

  [[nodiscard]] cudaStream_t stream() const { return stream_; }
  [[nodiscard]] int multiprocessors() const { return multiprocessors_; }
  [[nodiscard]] std::size_t bytes() const { return bytes_; }

  void *allocate(std::size_t bytes);
  void release(void *memory, std::size_t bytes) noexcept;
  void clear(void *memory, std::size_t bytes);
  void copy(void *to, const void *from, std::size_t bytes);
  void upload(void *to, const void *from, std::size_t bytes);
  void download(void *to, const void *from, std::size_t bytes);
  void wait();

  template <class... Parameters, class... Arguments>
  void launch(const char *name, void (*kernel)(Parameters...), int blocks, int threads,
              const Arguments &...arguments)
  {
    failure_point(name);
    const NvtxRange range(name);
    cudaLaunchConfig_t config{};
    config.gridDim = blocks;
    config.blockDim = threads;
    config.stream = stream_;
    check(cudaLaunchKernelEx(&config, kernel, arguments...), name);
  }

  // For a kernel that ends in grid_sum().
  GridSumSpace next_sum_space();

  // Waits for the result of such a kernel.
  template <class Sum> Sum finished_sum(const GridSumSpace &space)
  {
    static_assert(Sum::size <= GridSumSpace::max_entries);
    Sum sum{};
    for (int k = 0; k < Sum::size; ++k) sum[k] = await(space.result[k]);
    return sum;
  }

  [[nodiscard]] const GridSumSpace &last_sum_space() const { return sum_space_; }

private:
  // More than the kernels that are ever in flight at once.
  static constexpr int result_slots = 8;

  void transfer(void *to, const void *from, std::size_t bytes, cudaMemcpyKind kind);
  double await(const double &result);

  int device_;
  int multiprocessors_ = 0;
  cudaStream_t stream_ = nullptr;
  std::size_t bytes_ = 0;
  GridSumSpace sum_space_{};
  double *results_ = nullptr;
  int last_slot_ = 0;
};

} // namespace gpucoord
