// Rows: each site's listed neighbours, one after the other. Each pruning expands them from the
// masks, for the passes that go bond by bond, so that none of those has to decode a tile.
#pragma once

#include "kernels/site_tables.h"
#include "kernels/tiles.h"

namespace gpucoord {

// A neighbour's slot, and then its image.
struct RowEntry {
  static constexpr unsigned image_bits = 5;
  static constexpr int padding_image = (1 << image_bits) - 1;
  static_assert(max_sites <= 1U << (32 - image_bits));

  unsigned bits = padding_image;

  static GPUCOORD_INLINE RowEntry of(int slot, int image)
  {
    return {static_cast<unsigned>(slot) << image_bits | static_cast<unsigned>(image)};
  }

  [[nodiscard]] GPUCOORD_INLINE int slot() const { return static_cast<int>(bits >> image_bits); }
  [[nodiscard]] GPUCOORD_INLINE int image() const { return static_cast<int>(bits) & padding_image; }
};

// A cluster's rows are equally long, and interleaved. Neighbours that may soon be within the cutoff
// are at the front, and the others at the back, so that rows which go in step are busy together.
struct RowBlock {
  std::int64_t first;
  int length;
};

struct RowTable {
  Tiles tiles;
  int rows; // A set, as is the next.
  int columns;
  double front_radius;
  RowBlock *block; // By cluster.
  RowEntry *entry;
  Word capacity;
  Word size; // If it is past the capacity, there are no rows.
};

constexpr TileMask first_row_of_tile = 0x0101010101010101U;

GPUCOORD_INLINE int count_bits(TileMask bits)
{
#ifdef __CUDA_ARCH__
  return __popcll(bits);
#else
  return __builtin_popcountll(bits);
#endif
}

GPUCOORD_INLINE unsigned trailing_zeros(TileMask bits)
{
#ifdef __CUDA_ARCH__
  return __ffsll(static_cast<long long>(bits)) - 1;
#else
  return __builtin_ctzll(bits);
#endif
}

// Where a block lands varies from run to run. What is in it doesn't.
struct MeasureRows {
  static constexpr Kernel kernel{"measure rows", Role::stage, false, true, 256};
  RowTable *table;

  GPUCOORD_INLINE void run(const SiteTables & /*tables*/, int cluster) const
  {
    const TileRange range = table->tiles.range[cluster];
    const TileMask *mask = table->tiles.mask + range.first;
    int length[cluster_size]{};
    for (unsigned k = 0; k < range.count; ++k) {
      GPUCOORD_UNROLL
      for (int row = 0; row < cluster_size; ++row)
        length[row] += count_bits(mask[k] & first_row_of_tile << row);
    }
    int longest = 0;
    GPUCOORD_UNROLL
    for (const int own : length) longest = greater(longest, own);
    const Word first = atomic_add(&table->size, Word{cluster_size} * longest);
    table->block[cluster] = {static_cast<std::int64_t>(first), longest};
  }
};

// An index stands for so many rows: one for a GPU's thread, and a cluster on a CPU, where the end
// of each short loop costs a wrong prediction.
template <int together> struct ExpandRows {
  static constexpr Kernel kernel{together == 1 ? "expand a row" : "expand rows", Role::stage, false,
                                 true, 256 / together};
  const RowTable *table;

  GPUCOORD_INLINE void run(const SiteTables &tables, int index) const
  {
    const RowTable own = *table;
    if (own.size > own.capacity) return atomic_max(&tables.status->lacks_rows, 1);
    const int first_row = index * together;
    const TileRange range = own.tiles.range[first_row / cluster_size];
    const RowBlock block = own.block[first_row / cluster_size];
    RowEntry *entry = own.entry + block.first + first_row % cluster_size;
    const Site *rows = tables.set[own.rows].site + first_row;
    const Site *columns = tables.set[own.columns].site;
    int front[together]{};
    int at_back[together]{};
    for (std::int64_t k = range.first; k < range.first + range.count; ++k) {
      const TileColumn tile = own.tiles.column[k];
      const Vec3d shift =
          tile.image() != 0 ? image_shift(tables.motion.lattice, tile.image()) : Vec3d{};
      TileMask pairs = own.tiles.mask[k] >> first_row % cluster_size &
                       first_row_of_tile * ((1U << together) - 1);
      for (; pairs != 0; pairs &= pairs - 1) {
        const unsigned bit = trailing_zeros(pairs);
        const auto row = static_cast<int>(bit % together);
        const int slot = tile.first_site() + static_cast<int>(bit / cluster_size);
        const Vec3d d = columns[slot].position - rows[row].position + shift;
        const int is_far = norm2(d) < own.front_radius * own.front_radius ? 0 : 1;
        // Without a branch, which could not be predicted.
        const int place = front[row] + is_far * (block.length - 1 - at_back[row] - front[row]);
        entry[std::ptrdiff_t{cluster_size} * place + row] = RowEntry::of(slot, tile.image());
        front[row] += 1 - is_far;
        at_back[row] += is_far;
      }
    }
    for (int row = 0; row < together; ++row)
      for (int place = front[row]; place < block.length - at_back[row]; ++place)
        entry[std::ptrdiff_t{cluster_size} * place + row] = {};
  }
};

using RowStages = List<MeasureRows, ExpandRows<1>, ExpandRows<cluster_size>>;

} // namespace gpucoord
