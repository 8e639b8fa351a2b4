// Runs a queue of stages. For small variables launches are the whole cost, so consecutive stages
// share one, with barriers between them. A large stage gets a kernel of its own, which has no more
// registers than it needs.
#include "backend/cuda/walk.cuh"
#include "colvar/kernels.h"

#include <cooperative_groups.h>

namespace gpucoord {
namespace {

constexpr int lone_stage_threads = 128;

// Beyond this many turns for each thread of the shared kernel, a stage is large.
constexpr int most_turns = 2;

enum class Barrier : std::uint8_t { none, block, grid };

struct Program {
  int count;
  Barrier before[Backend::longest_queue];
  Launch launch[Backend::longest_queue];
};

template <Stage stage> __device__ void run_share(const Step &step, const Launch &launch)
{
  constexpr int width = is_by_team<stage> ? warp_size : 1;
  const auto stride = static_cast<int>(gridDim.x * (blockDim.x / width));
  for (auto k = static_cast<int>(blockIdx.x * (blockDim.x / width) + threadIdx.x / width);
       k < launch.count; k += stride) {
    if constexpr (is_by_team<stage>)
      Kernel<stage>::run(step, launch, k, WarpTeam{});
    else
      Kernel<stage>::run(step, launch, k);
  }
}

template <Stage stage>
__global__ void __launch_bounds__(lone_stage_threads)
    run_stage(const __grid_constant__ Step step, const __grid_constant__ Launch launch)
{
  run_share<stage>(step, launch);
}

__global__ void __launch_bounds__(stage_threads, 2)
    run_stages(const __grid_constant__ Step step, const __grid_constant__ Program program)
{
#pragma unroll 1
  for (int k = 0; k < program.count; ++k) {
    if (program.before[k] == Barrier::grid) cooperative_groups::this_grid().sync();
    if (program.before[k] == Barrier::block) __syncthreads();
    const Launch &launch = program.launch[k];
    with_stage(launch.stage, [&](auto stage) {
      if constexpr (!is_unfused<decltype(stage)::value>)
        run_share<decltype(stage)::value>(step, launch);
    });
  }
}

std::int64_t threads_for(const Launch &launch)
{
  std::int64_t threads = launch.count;
  with_stage(launch.stage, [&](auto stage) {
    if (is_by_team<decltype(stage)::value>) threads *= warp_size;
  });
  return threads;
}

bool shares_launch(const Gpu &gpu, const Launch &launch)
{
  bool shares =
      threads_for(launch) <= std::int64_t{most_turns} * gpu.multiprocessors * stage_threads;
  with_stage(launch.stage, [&](auto stage) {
    if (is_unfused<decltype(stage)::value>) shares = false;
  });
  return shares;
}

template <int candidate = 0>
void launch_alone(const Gpu &gpu, const Step &step, const Launch &launch)
{
  if constexpr (candidate < static_cast<int>(Stage::count)) {
    if (static_cast<int>(launch.stage) != candidate)
      return launch_alone<candidate + 1>(gpu, step, launch);
    const auto blocks =
        static_cast<int>(ceil_div<std::int64_t>(threads_for(launch), lone_stage_threads));
    gpu.launch("a stage", run_stage<static_cast<Stage>(candidate)>, {blocks, lone_stage_threads},
               step, launch);
  }
}

// A stage that fits in one block runs in the first, so such stages need no barrier across the grid.
void launch_together(const Gpu &gpu, const Step &step, const Launch *launch, int count)
{
  if (count == 0) return;
  if (count == 1) return launch_alone(gpu, step, *launch);
  Program program{count, {}, {}};
  Gpu::Grid grid{1, stage_threads};
  bool unseen_in_block = false; // Of the results so far.
  bool unseen_by_grid = false;
  bool unseen_from_grid = false;
  for (int k = 0; k < count; ++k) {
    const auto blocks =
        static_cast<int>(ceil_div<std::int64_t>(threads_for(launch[k]), stage_threads));
    grid.blocks = greater(grid.blocks, lesser(blocks, gpu.multiprocessors));
    program.launch[k] = launch[k];
    if (unseen_from_grid || (unseen_by_grid && blocks > 1)) {
      program.before[k] = Barrier::grid;
      grid.cooperative = true;
      unseen_by_grid = unseen_from_grid = false;
    } else if (unseen_in_block) {
      program.before[k] = Barrier::block;
    }
    unseen_in_block = !launch[k].unhurried;
    unseen_by_grid = unseen_by_grid || unseen_in_block;
    unseen_from_grid = unseen_in_block && blocks > 1;
  }
  gpu.launch("stages", run_stages, grid, step, program);
}

} // namespace

void launch_stages(const Gpu &gpu, const Step &step, const Launch *launch, int count)
{
  int first = 0;
  for (int k = 0; k < count; ++k) {
    if (shares_launch(gpu, launch[k])) continue;
    launch_together(gpu, step, launch + first, k - first);
    launch_alone(gpu, step, launch[k]);
    first = k + 1;
  }
  launch_together(gpu, step, launch + first, count - first);
}

} // namespace gpucoord
