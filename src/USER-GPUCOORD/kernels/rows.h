// Rows: each site's listed neighbours, one after the other. On a CPU, each pruning expands them
// from the masks, so that the passes over bonds can load a neighbour for all lanes at once. A GPU's
// threads decode the masks as quickly as they could read rows.
#pragma once

#include "kernels/site_tables.h"
#include "kernels/tiles.h"

namespace gpucoord {

// A cluster's rows are equally long, and interleaved. Neighbours that may soon be within the cutoff
// are at the front, and the others at the back, so that the lanes are busy together.
struct RowBlock {
  std::int64_t first;
  int length;
};

struct ExpandedRows {
  RowBlock *block = nullptr; // By cluster.
  ListedNeighbor *entry = nullptr;
};

struct RowExpansion {
  TileListView list;
  ExpandedRows rows;
  double front_radius;
  Word size; // Of all blocks.
};

// Where a block lands varies with the threads. What is in it doesn't.
struct MeasureRows {
  static constexpr Kernel kernel{"measure rows", Role::stage, false, false, 256};
  RowExpansion *job;

  GPUCOORD_INLINE void run(const SiteTables & /*tables*/, int cluster) const
  {
    const TileRange range = job->list.tiles.range[cluster];
    const TileMask *mask = job->list.tiles.mask + range.first;
    int longest = 0;
    for (int row = 0; row < cluster_size; ++row) {
      int length = 0;
      // The product adds up the bytes in the highest.
      for (unsigned k = 0; k < range.count; ++k)
        length += static_cast<int>((mask[k] >> row & first_row_of_tile) * first_row_of_tile >> 56U);
      longest = greater(longest, length);
    }
    const Word first = atomic_add(&job->size, Word{cluster_size} * longest);
    job->rows.block[cluster] = {static_cast<std::int64_t>(first), longest};
  }
};

struct ExpandRows {
  static constexpr Kernel kernel{"expand rows", Role::stage, false, false, 32};
  const RowExpansion *job;

  GPUCOORD_INLINE void run(const SiteTables &tables, int cluster) const
  {
    const Tiles tiles = job->list.tiles;
    const TileRange range = tiles.range[cluster];
    const RowBlock block = job->rows.block[cluster];
    const double front2 = job->front_radius * job->front_radius;
    ListedNeighbor *entry = job->rows.entry + block.first;
    const Site *rows = tables.set[job->list.rows].site + std::ptrdiff_t{cluster} * cluster_size;
    const Site *columns = tables.set[job->list.columns].site;
    int at_front[cluster_size]{};
    int at_back[cluster_size]{};
    for (std::int64_t k = range.first; k < range.first + range.count; ++k) {
      const TileColumn tile = tiles.column[k];
      const Vec3d shift =
          tile.image() != 0 ? image_shift(tables.motion.lattice, tile.image()) : Vec3d{};
      for (TileMask pairs = tiles.mask[k]; pairs != 0; pairs &= pairs - 1) {
        const unsigned bit = trailing_zeros(pairs);
        const unsigned row = bit % cluster_size;
        const int slot = tile.first_site() + static_cast<int>(bit / cluster_size);
        const int is_far =
            norm2(columns[slot].position - rows[row].position + shift) < front2 ? 0 : 1;
        // Without a branch, which could not be predicted.
        const int place =
            at_front[row] + is_far * (block.length - 1 - at_back[row] - at_front[row]);
        entry[std::ptrdiff_t{cluster_size} * place + row] = ListedNeighbor::of(slot, tile.image());
        at_front[row] += 1 - is_far;
        at_back[row] += is_far;
      }
    }
    for (int row = 0; row < cluster_size; ++row)
      for (int place = at_front[row]; place < block.length - at_back[row]; ++place)
        entry[std::ptrdiff_t{cluster_size} * place + row] =
            ListedNeighbor::of(0, ListedNeighbor::padding);
  }
};

using RowStages = List<MeasureRows, ExpandRows>;

} // namespace gpucoord
