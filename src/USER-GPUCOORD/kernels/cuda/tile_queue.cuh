// Turns a cluster's tile masks into two queues of columns, one for each half of its rows.
#pragma once

#include "device/cuda/launch.cuh"
#include "kernels/tiles.h"

#include <cuda/std/bit>

namespace gpucoord {

constexpr int team_rows = cluster_size / 2;
constexpr int team_lanes = warp_size / 2;

// A team's queue. The two teams' lengths even out over a whole cluster, and this holds one up to a
// cutoff of about 12 in water.
constexpr int queue_size = 576;
constexpr int round_size = team_lanes * cluster_size; // The most that one round of tiles adds.

// An entry is the column's cluster (24 bits), the column (3), the team's rows that it is listed
// with (4), and a spare bit. Without the last five bits, that is the byte offset of its Site.
static_assert(sizeof(Site) == 32);
constexpr int entry_bytes = sizeof(unsigned);
constexpr unsigned entry_site_bits = ~31U;

union alignas(16) WarpMemory {
  struct {
    unsigned entry[2][queue_size + team_lanes];
    std::uint8_t image[2][queue_size];
  } queue;
  double transposed[3 * team_rows][warp_size + 2];
};

struct Tile {
  TileMask mask;
  TileColumn column;
};

// Reads every 16th tile of a range, and then empty ones.
struct TileReader {
  const TileMask *mask;
  const TileColumn *column;
  int left;

  __device__ Tile next()
  {
    Tile tile{};
    if (left > 0) tile = {__ldcg(mask), {__ldcg(&column->bits)}};
    mask += team_lanes;
    column += team_lanes;
    left -= team_lanes;
    return tile;
  }
};

// The compiler would work this out anew inside the innermost loop.
inline __device__ unsigned shared_address(const void *pointer)
{
  return __shfl_sync(all_lanes, static_cast<unsigned>(__cvta_generic_to_shared(pointer)),
                     static_cast<int>(threadIdx.x));
}

inline __device__ unsigned load_shared(unsigned address)
{
  unsigned value = 0;
  asm volatile("ld.shared.u32 %0, [%1];" : "=r"(value) : "r"(address) : "memory");
  return value;
}

inline __device__ void store_shared(unsigned address, unsigned value)
{
  asm volatile("st.shared.u32 [%0], %1;" : : "r"(address), "r"(value) : "memory");
}

// One instruction, where the compiler's own form can take three.
inline __device__ bool has_bit(unsigned bits, int bit)
{
  unsigned masked = 0;
  asm("and.b32 %0, %1, %2;" : "=r"(masked) : "r"(bits), "r"(1U << bit));
  return masked != 0;
}

inline __device__ void prefetch(const void *address)
{
  asm volatile("prefetch.global.L2 [%0];" : : "l"(address));
}

// A sector of 32 bytes for each lane.
inline __device__ void prefetch_tiles(const Tiles &tiles, const TileRange &range)
{
  const auto k = static_cast<int>(threadIdx.x % warp_size * 4);
  if (k >= static_cast<int>(range.count) + 4) return;
  prefetch(tiles.mask + range.first + k);
  prefetch(tiles.column + range.first + k);
}

// Half a warp, and the queue of its four rows.
struct Team {
  int number;
  int lane;
  unsigned entry; // An address in shared memory.
  std::uint8_t *image;

  // Each lane brings a tile. Returns the queue's new length.
  template <bool with_images> __device__ int enqueue(const Tile &tile, int length) const
  {
    // A byte for each column, with the team's rows where an entry has them.
    const auto own_rows = [&](unsigned half) {
      return __funnelshift_r(half, half, number * team_rows - 1) & 0x1E1E1E1EU;
    };
    const unsigned rows[2] = {own_rows(static_cast<unsigned>(tile.mask)),
                              own_rows(static_cast<unsigned>(tile.mask >> 32U))};
    const int own = cuda::std::popcount(((rows[0] + 0x1E1E1E1EU) & 0x20202020U) +
                                        2 * ((rows[1] + 0x1E1E1E1EU) & 0x20202020U));
    int through = own;
#pragma unroll
    for (int step = 1; step < team_lanes; step *= 2) {
      // A scan within the team. The shuffle itself says which lanes have an earlier one.
      asm volatile("{ .reg .pred p; .reg .s32 t; shfl.sync.up.b32 t|p, %0, %1, 0x1000, -1; @p "
                   "add.s32 %0, %0, t; }"
                   : "+r"(through)
                   : "r"(step));
    }
    const int first = length + through - own;
    const unsigned low_bytes[2] = {rows[0] | 0x60402000U, rows[1] | 0xE0C0A080U};
    unsigned next = entry + first * entry_bytes;
#pragma unroll
    for (int c = 0; c < cluster_size; ++c) {
      // if (listed) *next++ = entry. The compiler's own version takes twice the instructions.
      asm volatile(
          "{ .reg .pred p; setp.ne.u32 p, %2, 0; @p st.shared.u32 [%0], %1; @p add.u32 %0, %0, 4; }"
          : "+r"(next)
          : "r"(__byte_perm(tile.column.bits, low_bytes[c / 4], 0x3214 + c % 4)),
            "r"(rows[c / 4] & 0xFFU << c % 4 * 8)
          : "memory");
      if (with_images && c < own) image[first + c] = static_cast<std::uint8_t>(tile.column.image());
    }
    return length + __shfl_sync(all_lanes, through, team_lanes - 1, team_lanes);
  }
};

} // namespace gpucoord
