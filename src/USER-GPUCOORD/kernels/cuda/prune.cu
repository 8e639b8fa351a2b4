// The inner list and its masks, on a GPU: a warp takes a row cluster, and four of its tiles at a
// time, with a lane for each of their columns.
#include "device/cuda/team.cuh"
#include "kernels/cuda/loops.cuh"
#include "kernels/near_rows.h"
#include "kernels/tile_search.h"

namespace gpucoord {
namespace {

constexpr int warps_per_block = 4; // One for each scheduler of a multiprocessor.

// A longer list is put in order piece by piece, which leaves some empty tiles in the inner list.
constexpr int piece_size = 256;

// Each lane brings one of the rows.
template <bool compares_keys> class PruningRows {
public:
  __device__ PruningRows(const Site &own, const Vec3d &origin, double radius)
      : in_float_(radius, [p = as<float>(own.position - origin)](int row) {
          return Vec3f{from_row(p.x, row), from_row(p.y, row), from_row(p.z, row)};
        })
  {
#pragma unroll
    for (int row = 0; compares_keys && row < cluster_size; ++row)
      key_[row] = from_row(own.key, row);
  }

  [[nodiscard]] __device__ unsigned near(const Site &column, const Vec3d &offset) const
  {
    unsigned bits = in_float_.near(as<float>(column.position + offset));
#pragma unroll
    for (int row = 0; compares_keys && row < cluster_size; ++row)
      if (key_[row] == column.key) bits &= ~(1U << row);
    return bits;
  }

private:
  template <class T> static __device__ T from_row(T own, int row)
  {
    return __shfl_sync(all_lanes, own, row);
  }

  NearRows in_float_;
  ExclusionKey key_[cluster_size]{};
};

struct WarpMemory {
  TileMask mask[piece_size];
  TileColumn column[piece_size];
  Vec3d offset[image_count]; // Of each image, less the rows' origin.
};

template <bool compares_keys>
__global__ void __launch_bounds__(warps_per_block *warp_size)
    prune_tiles(const __grid_constant__ SiteTables tables,
                const __grid_constant__ TilePruning pruning)
{
  __shared__ WarpMemory of_warp[warps_per_block];
  const WarpTeam team;
  WarpMemory &memory = of_warp[threadIdx.x / warp_size];
  const auto cluster = static_cast<int>(blockIdx.x * warps_per_block + threadIdx.x / warp_size);
  const int first_row = cluster * cluster_size;
  const TileListView &list = pruning.list;
  if (first_row >= list.row_count) return;
  const TileRange range = list.tiles.range[cluster];
  if (range.outer_count == 0) return;

  const SetView &row_set = tables.set[list.rows];
  const Site *columns = tables.set[list.columns].site;
  const int column_count = tables.set[list.columns].count;
  const unsigned own = own_rows(tables, row_set, cluster);
  const Vec3d origin = row_set.site[first_row].position;
  const PruningRows<compares_keys> rows(
      row_set.site[lesser(first_row + team.lane % cluster_size, list.row_count - 1)], origin,
      list.radius);
  if (team.lane < image_count)
    memory.offset[team.lane] = image_shift(tables.motion.lattice, team.lane) - origin;

  int inner_count = 0;
  int pairs = 0;
  bool has_images = false;
  for (int start = 0; start < range.outer_count; start += piece_size) {
    const int size = lesser(piece_size, range.outer_count - start);
    TileColumn *stored_column = list.tiles.column + range.first + start;
    TileMask *stored_mask = list.tiles.mask + range.first + start;
    for (int k = team.lane; k < size; k += warp_size) memory.column[k] = stored_column[k];
    __syncwarp();

#pragma unroll 2
    for (int k = team.lane; k < size * cluster_size; k += warp_size) {
      const TileColumn tile = memory.column[k / cluster_size];
      const int slot = tile.first_site() + team.lane % cluster_size;
      unsigned byte =
          own & rows.near(columns[lesser(slot, column_count - 1)], memory.offset[tile.image()]);
      if (!compares_keys) byte &= ~(1U << lesser(static_cast<unsigned>(slot - first_row), 8U));
      reinterpret_cast<std::uint8_t *>(memory.mask)[k] = slot < column_count ? byte : 0;
    }
    __syncwarp();

    // Tiles with a pair go to the front, and the others to the back.
    int kept = 0;
    for (int first = 0; first < size; first += warp_size) {
      const int k = first + team.lane;
      const TileMask mask = k < size ? memory.mask[k] : 0;
      const int ahead = team.append(mask != 0, kept);
      if (k >= size) continue;
      const int place = mask != 0 ? ahead : size - 1 - (k - ahead);
      stored_column[place] = memory.column[k];
      if (mask != 0 || range.outer_count > piece_size) stored_mask[place] = mask;
      has_images = has_images || (mask != 0 && memory.column[k].image() != 0);
      pairs += cuda::std::popcount(mask);
    }
    __syncwarp();
    if (kept > 0) inner_count = start + kept;
  }
  has_images = WarpTeam::any(has_images);
  if (pruning.pairs != nullptr) pairs = WarpTeam::sum(pairs);
  if (team.lane != 0) return;
  list.tiles.range[cluster] = range.pruned(inner_count, has_images);
  if (pruning.pairs != nullptr) atomicAdd(pruning.pairs, pairs);
}

} // namespace

void launch(const Gpu &gpu, const SiteTables &tables, const TilePruning &pruning)
{
  const int blocks = ceil_div(pruning.list.row_count, cluster_size * warps_per_block);
  gpu.launch("pruning", pruning.compares_keys ? prune_tiles<true> : prune_tiles<false>,
             {blocks, warps_per_block * warp_size}, tables, pruning);
}

} // namespace gpucoord
