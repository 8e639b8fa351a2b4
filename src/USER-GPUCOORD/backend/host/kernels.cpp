#include "backend/host/kernels.h"

#include "backend/host/prune.h"
#include "backend/host/search.h"
#include "backend/host/sweep_tiles.h"
#include "backend/host/team.h"
#include "backend/host/walk.h"
#include "colvar/kernels.h"

namespace gpucoord {
namespace {

template <Stage stage>
__attribute__((noinline)) void run_range(const Step &step, const Launch &launch, int begin, int end,
                                         [[maybe_unused]] bool alone)
{
  if constexpr (stage == Stage::walk_forward || stage == Stage::walk_backward) {
    walk_tasks<stage == Stage::walk_backward>(step, begin, end, alone);
  } else {
    for (int k = begin; k < end; ++k) {
      if constexpr (is_by_team<stage>)
        Kernel<stage>::run(step, launch, k, SoloTeam{});
      else
        Kernel<stage>::run(step, launch, k);
    }
  }
}

void run_stage(const Step &step, const Launch &launch, int begin, int end, bool alone)
{
  with_stage(launch.stage,
             [&](auto stage) { run_range<stage()>(step, launch, begin, end, alone); });
}

} // namespace

#if GPUCOORD_SIMD_BYTES == 64
const HostKernels avx512_kernels{"avx512",       run_stage,   search_clusters,
                                 prune_clusters, sweep_tiles, pass_bonds<64>};
#elif GPUCOORD_SIMD_BYTES == 32
const HostKernels avx2_kernels{"avx2",         run_stage,   search_clusters,
                               prune_clusters, sweep_tiles, pass_bonds<32>};
#else
const HostKernels baseline_kernels{"baseline",     run_stage,   search_clusters,
                                   prune_clusters, sweep_tiles, pass_bonds<16>};
#endif

} // namespace gpucoord
