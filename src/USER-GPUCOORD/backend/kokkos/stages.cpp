// Each stage is a launch of its own, since Kokkos has no barrier across teams.
#include "backend/kokkos/launch.h"
#include "backend/kokkos/walk.h"
#include "colvar/kernels.h"

#include <utility>

namespace gpucoord::kokkos {
namespace {

// The CUDA backend specialises Kernel for the walks, and may be in the same program.
template <Stage stage>
using KernelOf = std::conditional_t<
    stage == Stage::walk_forward, WalkForward,
    std::conditional_t<stage == Stage::walk_backward, WalkBackward, Kernel<stage>>>;

template <int threads> struct SizedTeam : Team {
  static constexpr int size = threads;
};

template <Stage stage> struct RunIndex {
  Step step;
  Launch launch;

  GPUCOORD_INLINE void operator()(int index) const { KernelOf<stage>::run(step, launch, index); }
};

template <Stage stage, int size> struct RunTeam {
  Step step;
  Launch launch;

  GPUCOORD_INLINE void operator()(const Member &member) const
  {
    KernelOf<stage>::run(step, launch, member.league_rank(), SizedTeam<size>{Team(member)});
  }
};

template <Stage stage>
void run_stage(const Step &step, const Launch &launch, [[maybe_unused]] int team_size)
{
  const char *name = "gpucoord::stage";
  if constexpr (std::is_base_of_v<ByTeam, KernelOf<stage>>) {
    if constexpr (!is_gpu)
      if (team_size == 1)
        return for_each_team(name, launch.count, 1, RunTeam<stage, 1>{step, launch});
    for_each_team(name, launch.count, widest_team, RunTeam<stage, widest_team>{step, launch});
  } else {
    for_each_index(name, launch.count, RunIndex<stage>{step, launch});
  }
}

template <int... stage> auto runner_of(Stage wanted, std::integer_sequence<int, stage...> /*all*/)
{
  using Runner = void (*)(const Step &, const Launch &, int);
  static constexpr Runner runners[] = {run_stage<static_cast<Stage>(stage)>...};
  return runners[static_cast<int>(wanted)];
}

} // namespace

void launch_stage(const Step &step, const Launch &launch, int team_size)
{
  constexpr auto stages = std::make_integer_sequence<int, static_cast<int>(Stage::count)>{};
  runner_of(launch.stage, stages)(step, launch, team_size);
}

} // namespace gpucoord::kokkos
