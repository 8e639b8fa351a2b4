// Finds each row cluster's tiles: a warp walks the box tree, testing a node's 32 children at once.
#include "cuda/grid_sum.cuh"
#include "cuda/stages.cuh"

#include <cuda/std/bit>

namespace gpucoord {
namespace {

static_assert(tree_fanout == warp_size);
constexpr int tiles_per_step = warp_size / cluster_size;

// A cluster's tiles wait in shared memory until their number is known. With more, it is searched
// twice. Water at a cutoff of 12 has about 100.
constexpr int waiting_room = 192;

struct WarpMemory {
  TileMask mask[waiting_room];
  TileColumn column[waiting_room];
  int stack[max_tree_levels * tree_fanout]; // 8 * group + level
  int candidate[tree_fanout + tiles_per_step];
};

struct Shifts {
  Vec3f of_image[image_count];
  unsigned existing;
};

__device__ Vec3f load(const Anchor *anchor)
{
  const float4 all = __ldg(reinterpret_cast<const float4 *>(anchor));
  return {all.x, all.y, all.z};
}

template <bool labelled> class ClusterSearch {
public:
  __device__ ClusterSearch(const TileSearch &search, const Shifts &shifts, WarpMemory &memory,
                           int cluster)
      : search_(search), shifts_(shifts), memory_(memory), lane_(static_cast<int>(threadIdx.x)),
        first_row_(cluster * cluster_size),
        row_count_(lesser(cluster_size, search.row_count - first_row_)),
        radius2_(search.radius * search.radius), lo_(load(search.row_anchor + first_row_)), hi_(lo_)
  {
#pragma unroll
    for (int row = 0; row < cluster_size; ++row) {
      const Vec3f p = load(search.row_anchor + first_row_ + lesser(row, row_count_ - 1));
      row_[row] = p;
      lo_ = {fminf(lo_.x, p.x), fminf(lo_.y, p.y), fminf(lo_.z, p.z)};
      hi_ = {fmaxf(hi_.x, p.x), fmaxf(hi_.y, p.y), fmaxf(hi_.z, p.z)};
    }
  }

  // Stores up to `capacity` tiles, and counts all.
  __device__ void find(TileColumn *column, TileMask *mask, int capacity)
  {
    tiles = 0;
    pairs = 0;
    const BoxTree &tree = search_.tree;
    const Vec3f own_shift = shifts_.of_image[lesser(lane_, image_count - 1)];
    const bool near_root =
        gap2(tree.group[tree.first_group[tree.root_level]], 0, own_shift) < radius2_;
    for (unsigned images = __ballot_sync(all_lanes, near_root) & shifts_.existing; images != 0;
         images &= images - 1) {
      const int image = cuda::std::countr_zero(images);
      const Vec3f shift = shifts_.of_image[image];
      has_images = has_images || image != 0;
      int candidates = 0;
      int depth = 0;
      for (int node = tree.root_level - 1; node >= 0;) {
        const int level = node & 7;
        const int child = (node >> 3) * tree_fanout + lane_;
        const bool near =
            gap2(tree.group[tree.first_group[level] + (node >> 3)], lane_, shift) < radius2_;
        const unsigned nears = __ballot_sync(all_lanes, near);
        const int place = cuda::std::popcount(nears & lanes_below(lane_));
        if (level > 0) {
          if (near) memory_.stack[depth + place] = child * 8 + level - 1;
          depth += cuda::std::popcount(nears);
        } else {
          if (near) memory_.candidate[candidates + place] = child;
          candidates += cuda::std::popcount(nears);
        }
        __syncwarp();
        node = depth > 0 ? memory_.stack[--depth] : -1;
        // Full steps only, until the image is finished.
        while (candidates >= (node < 0 ? 1 : tiles_per_step)) {
          const int taken = lesser(candidates, tiles_per_step);
          candidates -= taken;
          make_tiles(memory_.candidate + candidates, taken, image, shift, column, mask, capacity);
        }
        __syncwarp();
      }
    }
  }

  int tiles = 0; // The same in every lane.
  bool has_images = false;
  int pairs = 0; // This lane's share.

private:
  static __device__ unsigned lanes_below(int lane) { return (1U << lane) - 1; }

  static __device__ float box_gap2(const Vec3f &lo_a, const Vec3f &hi_a, const Vec3f &lo_b,
                                   const Vec3f &hi_b)
  {
    const Vec3f ahead = lo_b - hi_a;
    const Vec3f behind = lo_a - hi_b;
    return norm2(Vec3f{fmaxf(fmaxf(ahead.x, behind.x), 0), fmaxf(fmaxf(ahead.y, behind.y), 0),
                       fmaxf(fmaxf(ahead.z, behind.z), 0)});
  }

  [[nodiscard]] __device__ float gap2(const BoxGroup &group, int entry, const Vec3f &shift) const
  {
    const Vec3f lo = Vec3f{group.lo[0][entry], group.lo[1][entry], group.lo[2][entry]} + shift;
    const Vec3f hi = Vec3f{group.hi[0][entry], group.hi[1][entry], group.hi[2][entry]} + shift;
    if (!search_.is_scattered(hi_ - lo_)) return box_gap2(lo_, hi_, lo, hi);
    float nearest = HUGE_VALF;
#pragma unroll
    for (const Vec3f &row : row_) nearest = fminf(nearest, box_gap2(row, row, lo, hi));
    return nearest;
  }

  // The rows that are in range of one column site.
  [[nodiscard]] __device__ unsigned column_byte(int site, const Vec3f &shift) const
  {
    const Vec3f p = load(search_.column_anchor + site) + shift;
    unsigned byte = 0;
#pragma unroll
    for (int row = cluster_size - 1; row >= 0; --row) {
      const Vec3f d = row_[row] - p;
      const float excess = fmaf(d.x, d.x, fmaf(d.y, d.y, fmaf(d.z, d.z, -radius2_)));
      byte = __funnelshift_l(__float_as_uint(excess), byte, 1); // Shifts the sign in.
    }
    byte &= lanes_below(row_count_);
    if constexpr (labelled) {
      const Label label = search_.column_label[site];
#pragma unroll
      for (int row = 0; row < cluster_size; ++row)
        if (search_.row_label[first_row_ + lesser(row, row_count_ - 1)] == label)
          byte &= ~(1U << row);
    } else {
      byte &= ~(1U << lesser(static_cast<unsigned>(site - first_row_), unsigned{cluster_size}));
    }
    return byte;
  }

  // Eight lanes for each candidate, one for each of its columns.
  __device__ void make_tiles(const int *candidate, int count, int image, const Vec3f &shift,
                             TileColumn *column, TileMask *mask, int capacity)
  {
    const auto team = static_cast<int>(threadIdx.x / cluster_size);
    const auto own_column = static_cast<int>(threadIdx.x % cluster_size);
    const int cluster = candidate[lesser(team, count - 1)];
    const int site = cluster * cluster_size + own_column;
    unsigned byte = column_byte(lesser(site, search_.column_count - 1), shift);
    if (team >= count || site >= search_.column_count) byte = 0;
    pairs += cuda::std::popcount(byte);

    // The top bit of each team's eight is set if its tile has a pair.
    const unsigned columns = __ballot_sync(all_lanes, byte != 0);
    const unsigned filled = (((columns & 0x7F7F7F7FU) + 0x7F7F7F7FU) | columns) & 0x80808080U;
    const int place = tiles + cuda::std::popcount(filled & lanes_below(team * cluster_size));
    tiles += cuda::std::popcount(filled);
    if ((filled >> team * cluster_size & 0x80U) == 0 || place >= capacity) return;
    reinterpret_cast<std::uint8_t *>(mask + place)[own_column] = static_cast<std::uint8_t>(byte);
    if (own_column == 0) column[place] = TileColumn::of(cluster, image);
  }

  const TileSearch &search_;
  const Shifts &shifts_;
  WarpMemory &memory_;
  int lane_;
  int first_row_;
  int row_count_;
  float radius2_;
  Vec3f lo_, hi_;
  Vec3f row_[cluster_size]{};
};

// As many as a multiprocessor can hold: ptxas warns of a bound that can't be met.
#if __CUDA_ARCH__ == 800 || __CUDA_ARCH__ == 900 || __CUDA_ARCH__ == 1000
constexpr int resident_blocks = 32;
#else
constexpr int resident_blocks = 16;
#endif

// A block is one warp, which keeps addresses and branches uniform.
// Where a cluster's tiles land varies from run to run. What they are, and their order, doesn't.
template <bool labelled>
__global__ void __launch_bounds__(warp_size, resident_blocks)
    find_tiles(const __grid_constant__ TileSearch search, const __grid_constant__ Shifts shifts,
               SearchCount *count)
{
  __shared__ WarpMemory memory;
  const auto lane = static_cast<int>(threadIdx.x);
  const int cluster = static_cast<int>(blockIdx.x) * search.cluster_stride;
  ClusterSearch<labelled> rows(search, shifts, memory, cluster);
  rows.find(memory.column, memory.mask, waiting_room);
  const int size = rows.tiles;
  const int pairs = warp_sum(rows.pairs);
  const Tiles &tiles = search.tiles;
  std::int64_t first = 0;
  if (lane == 0) {
    if (size > 0) {
      first = static_cast<std::int64_t>(atomicAdd(&count->tiles, size));
      atomicAdd(&count->pairs, pairs);
    }
    tiles.range[cluster] = {first, size, rows.has_images ? 1 : 0};
  }
  first = __shfl_sync(all_lanes, first, 0);
  if (first + size > tiles.capacity) return;
  if (size > waiting_room) {
    rows.find(tiles.column + first, tiles.mask + first, size);
    return;
  }
  for (int k = lane; k < size; k += warp_size) {
    tiles.column[first + k] = memory.column[k];
    tiles.mask[first + k] = memory.mask[k];
  }
}

} // namespace

SearchCount search_tiles(CudaContext &context, DeviceBuffer<char> &scratch,
                         const TileSearch &search)
{
  Shifts shifts{};
  for (int image = 0; image < image_count; ++image) {
    shifts.of_image[image] = as<float>(image_shift(search.lattice, image));
    if (image_exists(search.lattice, image)) shifts.existing |= 1U << image;
  }
  auto *on_device = reinterpret_cast<SearchCount *>(scratch.reserve(sizeof(SearchCount)));
  context.clear(on_device, sizeof(SearchCount));
  const int clusters = ceil_div(ceil_div(search.row_count, cluster_size), search.cluster_stride);
  context.launch("search", search.row_label != nullptr ? find_tiles<true> : find_tiles<false>,
                 clusters, warp_size, search, shifts, on_device);
  SearchCount count{};
  context.download(&count, on_device, sizeof count);
  return count;
}

} // namespace gpucoord
