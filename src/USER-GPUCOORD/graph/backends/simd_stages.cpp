#include "graph/backends/simd.h"
#include "graph/stages.h"
#include "kernels/host/points.h"
#include "kernels/host/prune.h"
#include "kernels/host/search.h"
#include "kernels/host/sweep_tiles.h"

namespace gpucoord {
namespace {

// Flattened, since a lambda of a kernel that is left out of line would be shared among the
// instruction sets.
template <class Stage>
__attribute__((flatten, noinline)) void run_range(const Step &step, const Stage stage, int begin,
                                                  int end, bool /*is_only_thread*/)
{
  for (int k = begin; k < end; ++k) {
    if constexpr (is_by_team<Stage>)
      stage.run(step, k, SoloTeam{});
    else
      stage.run(step, k);
  }
}

template <bool backward>
__attribute__((noinline)) void run_range(const Step &step, PointsStage<backward> /*stage*/,
                                         int begin, int end, bool is_only_thread)
{
  run_point_tasks<backward, PairFunctions>(step, begin, end, is_only_thread);
}

void run_stage(const Step &step, const Launch &launch, int begin, int end, bool is_only_thread)
{
  visit(Stages<PointsStage>{}, launch.id, [&](auto type) {
    run_range(step, launch.as<typename decltype(type)::Is>(), begin, end, is_only_thread);
  });
}

} // namespace

#if GPUCOORD_SIMD_BYTES == 64
const SimdKernels avx512_kernels{"avx512",       run_stage,   search_clusters,
                                 prune_clusters, sweep_tiles, pass_bonds<64>};
#elif GPUCOORD_SIMD_BYTES == 32
const SimdKernels avx2_kernels{"avx2",         run_stage,   search_clusters,
                               prune_clusters, sweep_tiles, pass_bonds<32>};
#else
const SimdKernels baseline_kernels{"baseline",     run_stage,   search_clusters,
                                   prune_clusters, sweep_tiles, pass_bonds<16>};
#endif

} // namespace gpucoord
