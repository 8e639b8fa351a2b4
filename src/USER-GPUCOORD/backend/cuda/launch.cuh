// Checked launches, and the kernels that have a file each.
#pragma once

#include "backend/buffer.h"

#include <cuda_runtime.h>
#include <nvtx3/nvToolsExt.h>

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
  static constexpr int max_blocks = 2048;

  unsigned arrivals;
  double block_sums[1 + virial_size][max_blocks];
};

struct Gpu {
  cudaStream_t stream = nullptr;
  int multiprocessors = 0;

  struct Grid {
    int blocks;
    int threads;
    bool cooperative = false; // Its blocks all run at once, so they can wait for each other.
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
    config.stream = stream;
    config.attrs = &attribute;
    config.numAttrs = grid.cooperative ? 1 : 0;
    check(cudaLaunchKernelEx(&config, kernel, arguments...), name);
  }
};

// Of the kernel that runs several stages. It has one block on each multiprocessor, which leaves
// half the registers to the force field.
constexpr int stage_threads = 256;

void launch_stages(const Gpu &gpu, const Step &step, const Launch *launch, int count);
void launch_search(const Gpu &gpu, const Step &step, const TileSearch &search);
void launch_pruning(const Gpu &gpu, const Step &step, const TilePruning &pruning);
void launch_sweep(const Gpu &gpu, const Step &step, const TileSweep &sweep, GridSumSpace *space);
void launch_bonds(const Gpu &gpu, const Step &step, const BondWork &work, GridSumSpace *space);
int sort_by_key(const Gpu &gpu, Buffer<char> &scratch, std::uint64_t *keys, int *order, int count,
                int key_bits);

} // namespace gpucoord
