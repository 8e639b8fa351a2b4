// The outer list, on a GPU: a warp takes a row cluster, and each lane a cell of its stencil.
#include "backend/cuda/team.cuh"
#include "colvar/step.h"
#include "neighbor/tile_search.h"

namespace gpucoord {
namespace {

constexpr int warps_per_block = 4;

// A cluster's tiles wait in shared memory until their number is known. With more, it is searched
// twice. Water at a cutoff of 12 has about 130.
constexpr int waiting_room = 512;

class SearchRows {
public:
  __device__ SearchRows(const Vec3d *first, int count)
  {
#pragma unroll
    for (int row = 0; row < cluster_size; ++row) position_[row] = first[lesser(row, count - 1)];
  }

  [[nodiscard]] __device__ unsigned near(const Vec3d &point, double radius2) const
  {
    unsigned bits = 0;
#pragma unroll
    for (int row = cluster_size - 1; row >= 0; --row) {
      const Vec3d d = position_[row] - point;
      const double excess = fma(d.x, d.x, fma(d.y, d.y, fma(d.z, d.z, -radius2)));
      bits = __funnelshift_l(__double2hiint(excess), bits, 1); // Shifts the sign in.
    }
    return bits;
  }

private:
  Vec3d position_[cluster_size]{};
};

// Where a cluster's tiles land varies from run to run. What they are, and their order, doesn't.
__global__ void __launch_bounds__(warps_per_block *warp_size, 4)
    find_tiles(const __grid_constant__ SiteTables tables, const __grid_constant__ TileSearch search)
{
  __shared__ TileColumn waiting[warps_per_block][waiting_room];
  const WarpTeam team;
  const auto warp = static_cast<int>(threadIdx.x / warp_size);
  const std::int64_t number = std::int64_t{blockIdx.x} * warps_per_block + warp;
  if (number * search.cluster_stride * cluster_size >= search.list.row_count) return;
  const int cluster = static_cast<int>(number) * search.cluster_stride;
  const ClusterSearch<SearchRows, WarpTeam> rows(tables, search.list, cluster, team);
  const Tiles &tiles = search.list.tiles;

  TileColumn *destination = waiting[warp];
  int room = waiting_room;
#pragma unroll 1
  for (int attempt = 0; attempt < 2; ++attempt) {
    const int size = rows.find(destination, room);
    if (attempt == 1) return;
    std::int64_t first = 0;
    if (team.lane == 0) {
      if (size > 0) first = static_cast<std::int64_t>(atomicAdd(search.found, size));
      tiles.range[cluster] = {first, size, 0, 0};
    }
    __syncwarp();
    first = __shfl_sync(all_lanes, first, 0);
    if (first + size > tiles.capacity) return;
    destination = tiles.column + first;
    room = size;
    if (size > waiting_room) continue;
    for (int k = team.lane; k < size; k += warp_size) destination[k] = waiting[warp][k];
    return;
  }
}

} // namespace

void launch_search(const Gpu &gpu, const Step &step, const TileSearch &search)
{
  const int clusters =
      ceil_div(ceil_div(search.list.row_count, cluster_size), search.cluster_stride);
  gpu.launch("search", find_tiles,
             {ceil_div(clusters, warps_per_block), warps_per_block * warp_size}, step, search);
}

} // namespace gpucoord
