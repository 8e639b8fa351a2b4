// Checked launches.
#pragma once

#include "core/pair_term.h"
#include "device/buffer.h"

#include <cuda_runtime.h>
#include <nvtx3/nvToolsExt.h>

#include <memory>

namespace gpucoord {

constexpr int warp_size = 32;
constexpr unsigned all_lanes = 0xFFFFFFFFU;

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
  static constexpr int max_blocks = 2048; // More than run at once on any GPU.

  unsigned arrivals;
  double block_sums[1 + virial_size][max_blocks];
};

struct Gpu {
  cudaStream_t stream = nullptr;
  int multiprocessors = 0;
  GridSumSpace *sum_space = nullptr;

  struct Grid {
    int blocks;
    int threads;
    bool cooperative = false; // Its blocks all run at once, so they can wait for each other.
    int shared_bytes = 0;
  };

  template <class... Parameters, class... Arguments>
  void launch(const char *name, void (*kernel)(Parameters...), Grid grid,
              const Arguments &...arguments) const
  {
    const NvtxRange range(name);
    cudaLaunchAttribute attribute{};
    attribute.id = cudaLaunchAttributeCooperative;
    attribute.val.cooperative = 1;
    cudaLaunchConfig_t config{};
    config.gridDim = grid.blocks;
    config.blockDim = grid.threads;
    config.dynamicSmemBytes = grid.shared_bytes;
    config.stream = stream;
    config.attrs = &attribute;
    config.numAttrs = grid.cooperative ? 1 : 0;
    check(cudaLaunchKernelEx(&config, kernel, arguments...), name);
  }
};

// Of the kernel that runs several stages. It has one block on each multiprocessor, which leaves
// half the registers to the force field.
constexpr int stage_threads = 256;

int sort_by_key(const Gpu &gpu, Buffer<char> &scratch, std::uint32_t *keys, int *order, int count,
                int key_bits);

// The kernels that the layers above have compiled. The tables are those of Backend::bind().
struct CudaKernels {
  void (*stages)(const Gpu &gpu, const void *tables, const Launch *launch, int count);
  void (*loop)(const Gpu &gpu, const void *tables, const LoopCall &call);
};

// Empty if there is a CUDA device, and if the one for this rank can run this build's kernels.
std::string cuda_problem();
std::string cuda_problem(int rank_in_node);

std::unique_ptr<Backend> make_cuda_backend(int rank_in_node, CudaKernels kernels);

} // namespace gpucoord
