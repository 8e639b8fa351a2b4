// The outer list, on a GPU: a warp takes a row cluster. Each lane looks a cell of the stencil up,
// and then the cells' clusters are tested four at a time, with a lane for each column.
#include "device/cuda/team.cuh"
#include "kernels/cuda/loops.cuh"
#include "kernels/tile_search.h"

namespace gpucoord {
namespace {

constexpr int warps_per_block = 4; // One for each scheduler of a multiprocessor.

// A cluster's tiles wait in shared memory until their number is known. With more, it is searched
// twice. Water at a cutoff of 12 has about 130.
constexpr int waiting_room = 512;

constexpr int tiles_per_step = warp_size / cluster_size;

class ClusterSearch {
public:
  __device__ ClusterSearch(const SiteTables &tables, const TileListView &list, int cluster,
                           const Vec3d *shift)
      : columns_(tables.set[list.columns]), shift_(shift), radius_(list.radius),
        first_row_(tables.set[list.rows].reference + cluster * cluster_size),
        own_(own_rows(tables, tables.set[list.rows], cluster))
  {
    const int last = list.row_count - 1 - cluster * cluster_size;
#pragma unroll
    for (int row = 0; row < cluster_size; ++row) position_[row] = first_row_[lesser(row, last)];
  }

  // Stores up to `capacity` tiles, and counts all.
  __device__ int find(TileColumn *column, int capacity) const
  {
    int found = 0;
    for_each_stencil(
        columns_.grid, first_row_, own_, radius_, [&](unsigned rows, const Stencil &cells) {
          const auto size = static_cast<int>(cells.size());
#pragma unroll 1
          for (int first = 0; first < size; first += warp_size) {
            const int k = first + team_.lane;
            test_cells(k < size ? cells[k] : StencilCell{}, rows, column, capacity, found);
          }
        });
    return found;
  }

private:
  __device__ void test_cells(const StencilCell &own, unsigned rows, TileColumn *column,
                             int capacity, int &found) const
  {
    const int end_cluster = ceil_div(own.slots.end, cluster_size);
    const int through = WarpTeam::running_sum(end_cluster - own.slots.begin / cluster_size);
    const int total = __shfl_sync(all_lanes, through, warp_size - 1);
    const int tile = team_.lane / cluster_size;
    const Vec3d *reference = columns_.reference;
    for (int first = 0; first < total; first += tiles_per_step) {
      int holder = 0; // The lane whose cell has this tile.
#pragma unroll
      for (int t = 0; t < tiles_per_step; ++t) {
        const int before = cuda::std::popcount(__ballot_sync(all_lanes, through <= first + t));
        if (t == tile) holder = before;
      }
      const auto from_holder = [&](int value) { return __shfl_sync(all_lanes, value, holder); };
      const int cluster = first + tile + from_holder(end_cluster - through);
      const SlotRange cell{from_holder(own.slots.begin), from_holder(own.slots.end)};
      const int image = from_holder(own.image);
      const int slot = cluster * cluster_size + team_.lane % cluster_size;
      const bool exists = first + tile < total && slot < cell.end;
      const unsigned hits = exists ? near(reference[slot] + shift_[image]) : 0;
      const unsigned columns_hit = __ballot_sync(all_lanes, hits != 0) >> tile * cluster_size;
      const bool is_first = lowest_bit(columns_hit) == 1U << team_.lane % cluster_size;
      const bool listed = is_first && slot >= cell.begin && (lowest_bit(hits) & rows) != 0;
      const int place = team_.append(listed, found);
      if (listed && place < capacity) column[place] = TileColumn::of(cluster, image);
    }
  }

  [[nodiscard]] __device__ unsigned near(const Vec3d &point) const
  {
    unsigned bits = 0;
#pragma unroll
    for (int row = cluster_size - 1; row >= 0; --row) {
      const Vec3d d = position_[row] - point;
      const double excess = fma(d.x, d.x, fma(d.y, d.y, fma(d.z, d.z, -radius_ * radius_)));
      bits = __funnelshift_l(__double2hiint(excess), bits, 1); // Shifts the sign in.
    }
    return bits & own_;
  }

  WarpTeam team_;
  const SetView &columns_;
  const Vec3d *shift_;
  double radius_;
  const Vec3d *first_row_;
  unsigned own_;
  Vec3d position_[cluster_size]{};
};

// Where a cluster's tiles land varies from run to run. What they are, and their order, doesn't.
__global__ void __launch_bounds__(warps_per_block *warp_size, 4)
    find_tiles(const __grid_constant__ SiteTables tables, const __grid_constant__ TileSearch search)
{
  __shared__ TileColumn waiting[warps_per_block][waiting_room];
  __shared__ Vec3d shift[image_count];
  if (threadIdx.x < image_count)
    shift[threadIdx.x] = image_shift(tables.motion.lattice, static_cast<int>(threadIdx.x));
  __syncthreads();
  const WarpTeam team;
  const auto warp = static_cast<int>(threadIdx.x / warp_size);
  const std::int64_t number = std::int64_t{blockIdx.x} * warps_per_block + warp;
  if (number * search.cluster_stride * cluster_size >= search.list.row_count) return;
  const int cluster = static_cast<int>(number) * search.cluster_stride;
  const ClusterSearch rows(tables, search.list, cluster, shift);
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
      tiles.range[cluster] = TileRange::searched(first, size);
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

void launch(const Gpu &gpu, const SiteTables &tables, const TileSearch &search)
{
  const int clusters =
      ceil_div(ceil_div(search.list.row_count, cluster_size), search.cluster_stride);
  gpu.launch("search", find_tiles,
             {ceil_div(clusters, warps_per_block), warps_per_block * warp_size}, tables, search);
}

} // namespace gpucoord
