// Runs a queue of stages. For small variables launches are the whole cost, so consecutive stages
// share one, with barriers between them. A large stage gets a kernel of its own, which has no more
// registers than it needs.
#pragma once

#include "device/cuda/team.cuh"

#include <cooperative_groups.h>

namespace gpucoord {

constexpr int lone_stage_threads = 128; // Small blocks fit in between the force field's.

// With more turns than this for each thread of the shared launch, a launch of its own is quicker.
constexpr int most_turns = 2;

constexpr int registers_per_multiprocessor = 65536;
template <class Stage>
constexpr int resident_stage_blocks =
    Stage::kernel.registers == 0
        ? 0
        : registers_per_multiprocessor / lone_stage_threads / Stage::kernel.registers;

enum class Barrier : std::uint8_t { none, block, grid };

// The IDs of its launches are places in the list of stages, which a GPU finds sooner.
struct StageProgram {
  int count;
  Barrier before[Backend::longest_queue];
  Launch launch[Backend::longest_queue];
};

template <class Stage, class Tables>
__device__ void run_share(const Tables &tables, const Stage &stage, int count)
{
  constexpr int width = is_by_team<Stage> ? warp_size : 1;
  const auto stride = static_cast<int>(gridDim.x * (blockDim.x / width));
  for (auto k = static_cast<int>(blockIdx.x * (blockDim.x / width) + threadIdx.x / width);
       k < count; k += stride) {
    if constexpr (is_by_team<Stage>)
      stage.run(tables, k, WarpTeam{});
    else
      stage.run(tables, k);
  }
}

template <class Stage, class Tables>
__global__ void __launch_bounds__(lone_stage_threads, resident_stage_blocks<Stage>)
    run_stage(const __grid_constant__ Tables tables, const __grid_constant__ Stage stage, int count)
{
  run_share(tables, stage, count);
}

template <unsigned place, class Tables, class Stage, class... Later>
__device__ void run_listed(const Tables &tables, const Launch &launch)
{
  if constexpr (shares_launch<Stage>)
    if (launch.id == place) return run_share(tables, launch.as<Stage>(), launch.count);
  if constexpr (sizeof...(Later) > 0) run_listed<place + 1, Tables, Later...>(tables, launch);
}

template <class Tables, class... Stages>
__device__ __forceinline__ void run_one_of(const Tables &tables, const Launch &launch,
                                           List<Stages...> /*stages*/)
{
  run_listed<0, Tables, Stages...>(tables, launch);
}

// `All` derives from the List of stages. With that List in the kernel's name, each launch is
// slower.
template <class Tables, class All>
__global__ void __launch_bounds__(stage_threads, 2)
    run_stages(const __grid_constant__ Tables tables, const __grid_constant__ StageProgram program)
{
#pragma unroll 1
  for (int k = 0; k < program.count; ++k) {
    if (program.before[k] == Barrier::grid) cooperative_groups::this_grid().sync();
    if (program.before[k] == Barrier::block) __syncthreads();
    run_one_of(tables, program.launch[k], All{});
  }
}

template <class Tables, class All, class... Stages> class StageLauncher {
public:
  StageLauncher(const Gpu &gpu, const Tables &tables, All /*all*/, List<Stages...> /*the_same*/)
      : gpu_(gpu), tables_(tables)
  {
  }

  void launch(const Launch *queue, int count) const
  {
    const std::int64_t most_threads =
        std::int64_t{most_turns} * gpu_.multiprocessors * stage_threads;
    int first = 0;
    for (int k = 0; k < count; ++k) {
      if (kernels[place_of(queue[k])].shares_launch && threads_for(queue[k]) <= most_threads)
        continue;
      launch_together(queue + first, k - first);
      launch_alone(queue[k]);
      first = k + 1;
    }
    launch_together(queue + first, count - first);
  }

private:
  static constexpr Kernel kernels[] = {Stages::kernel...};

  static unsigned place_of(const Launch &launch)
  {
    unsigned place = 0;
    if (!((launch.id == id_of<Stages> || (++place, false)) || ...)) throw_unregistered(launch.name);
    return place;
  }

  static std::int64_t threads_for(const Launch &launch)
  {
    return std::int64_t{launch.count} * (kernels[place_of(launch)].by_team ? warp_size : 1);
  }

  void launch_alone(const Launch &launch) const
  {
    const auto blocks =
        static_cast<int>(ceil_div<std::int64_t>(threads_for(launch), lone_stage_threads));
    dispatch(List<Stages...>{}, launch.name, launch.id, [&](auto type) {
      using Stage = typename decltype(type)::Is;
      gpu_.launch(launch.name, run_stage<Stage, Tables>, {blocks, lone_stage_threads}, tables_,
                  launch.as<Stage>(), launch.count);
    });
  }

  // A stage that fits in one block runs in the first, so such stages need no barrier across the
  // grid.
  void launch_together(const Launch *queue, int count) const
  {
    if (count == 0) return;
    if (count == 1) return launch_alone(*queue);
    StageProgram program{count, {}, {}};
    Gpu::Grid grid{1, stage_threads};
    bool unseen_in_block = false; // Of the results so far.
    bool unseen_by_grid = false;
    bool unseen_from_grid = false;
    for (int k = 0; k < count; ++k) {
      const Launch &launch = queue[k];
      const auto blocks =
          static_cast<int>(ceil_div<std::int64_t>(threads_for(launch), stage_threads));
      grid.blocks = greater(grid.blocks, lesser(blocks, gpu_.multiprocessors));
      program.launch[k] = launch;
      program.launch[k].id = place_of(launch);
      if (unseen_from_grid || (unseen_by_grid && blocks > 1)) {
        program.before[k] = Barrier::grid;
        grid.cooperative = true;
        unseen_by_grid = unseen_from_grid = false;
      } else if (unseen_in_block) {
        program.before[k] = Barrier::block;
      }
      unseen_in_block = launch.id != id_of<CopyWords> || !launch.as<CopyWords>().is_for_host;
      unseen_by_grid = unseen_by_grid || unseen_in_block;
      unseen_from_grid = unseen_in_block && blocks > 1;
    }
    gpu_.launch("stages", run_stages<Tables, All>, grid, tables_, program);
  }

  const Gpu &gpu_;
  const Tables &tables_;
};

} // namespace gpucoord
