// The outer list, with a warp for each row cluster.
#include "device/cuda/team.cuh"
#include "kernels/cuda/loops.cuh"
#include "kernels/team_search.h"

namespace gpucoord {
namespace {

constexpr int warps_per_block = 4; // One for each scheduler of a multiprocessor.
constexpr int resident_blocks = 5; // More would not fit in its shared memory.

__global__ void __launch_bounds__(warps_per_block *warp_size, resident_blocks)
    find_tiles(const __grid_constant__ SiteTables tables, const __grid_constant__ TileSearch search)
{
  __shared__ SearchMemory of_warp[warps_per_block];
  const auto warp = static_cast<int>(threadIdx.x / warp_size);
  const std::int64_t number = std::int64_t{blockIdx.x} * warps_per_block + warp;
  if (number * search.cluster_stride * cluster_size >= search.list.row_count) return;
  const WarpTeam team;
  TeamSearch<WarpTeam>(tables, search, static_cast<int>(number) * search.cluster_stride, team,
                       of_warp[warp])
      .run();
}

} // namespace

void launch(const Gpu &gpu, const SiteTables &tables, const TileSearch &search)
{
  const int clusters =
      ceil_div(ceil_div(search.list.row_count, cluster_size), search.cluster_stride);
  gpu.launch("search", find_tiles,
             {ceil_div(clusters, warps_per_block), warps_per_block * warp_size}, tables, search);
}

} // namespace gpucoord
