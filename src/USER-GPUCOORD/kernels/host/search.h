// The outer list, on the host.
//
// A tile can be reached through several cells, and through several rows if they are searched one by
// one. It is listed only through those of its first pair, by column and then by row.
#pragma once

#include "device/host/simd.h"
#include "kernels/tile_search.h"

namespace gpucoord {
namespace { // Each instruction set needs its own copy.

class ClusterSearch {
public:
  ClusterSearch(const SiteTables &tables, const TileListView &list, int cluster)
      : columns_(tables.set[list.columns]), radius_(list.radius),
        first_row_(tables.set[list.rows].reference + cluster * cluster_size),
        own_(own_rows(tables, tables.set[list.rows], cluster))
  {
    const int last = list.row_count - 1 - cluster * cluster_size;
    for (int row = 0; row < cluster_size; ++row)
      for (int axis = 0; axis < 3; ++axis)
        position_[axis][row] = first_row_[lesser(row, last)][axis];
  }

  // Stores up to `capacity` tiles, and counts all.
  int find(const ImageShifts &shift, TileColumn *column, int capacity) const
  {
    Vec3d place[cluster_size]{};
    for (int row = 0; row < cluster_size; ++row)
      if ((own_ >> row & 1U) != 0) place[row] = columns_.grid.fractional(first_row_[row]);
    int found = 0;
    for_each_stencil(columns_.grid, place, own_, radius_, [&](unsigned rows, const Stencil &cells) {
      cells.for_each([&](const StencilCell &cell) {
        for (int first = cell.slots.begin / cluster_size * cluster_size; first < cell.slots.end;
             first += cluster_size) {
          const bool listed = starts_here(first, cell.slots, shift[cell.image], rows);
          if (found < capacity) column[found] = TileColumn::of(first / cluster_size, cell.image);
          found += listed ? 1 : 0;
        }
      });
    });
    return found;
  }

private:
  // All columns are tested, since a branch on each would cost more.
  [[nodiscard]] bool starts_here(int first, const SlotRange &cell, const Vec3d &shift,
                                 unsigned rows) const
  {
    using L = Lanes<Doubles>;
    TileMask mask = 0;
    for (int row = 0; row < cluster_size; row += double_lanes) {
      const Vec3<Doubles> shifted =
          Vec3<Doubles>{L::load(&position_[0][row]), L::load(&position_[1][row]),
                        L::load(&position_[2][row])} -
          as<Doubles>(shift);
#pragma GCC unroll 8
      for (int c = 0; c < cluster_size; ++c) {
        const Vec3d &site = columns_.reference[lesser(first + c, cell.end - 1)];
        mask |= TileMask{L::below(norm2(shifted - as<Doubles>(site)),
                                  splat<Doubles>(radius_ * radius_))}
                << (c * cluster_size + row);
      }
    }
    mask &= 0x0101010101010101U * own_;
    const int bit = __builtin_ctzll(mask | TileMask{1} << 63U);
    return mask != 0 && first + bit / cluster_size >= cell.begin &&
           (rows >> bit % cluster_size & 1U) != 0;
  }

  const SetView &columns_;
  double radius_;
  const Vec3d *first_row_;
  unsigned own_;
  double position_[3][cluster_size]{};
};

inline void search_clusters(const SiteTables &tables, const TileSearch &search, int begin, int end)
{
  // A cluster's tiles wait here until their number is known. With more, it is searched twice.
  constexpr int waiting_room = 2048;
  TileColumn column[waiting_room];
  const Tiles &tiles = search.list.tiles;
  const ImageShifts shift(tables.motion.lattice);
  for (int k = begin; k < end; ++k) {
    const int cluster = k * search.cluster_stride;
    const ClusterSearch rows(tables, search.list, cluster);
    const int size = rows.find(shift, column, waiting_room);
    const auto first = static_cast<std::int64_t>(atomic_add(search.found, Word(size)));
    tiles.range[cluster] = TileRange::searched(first, size);
    if (size == 0 || first + size > tiles.capacity) continue;
    if (size > waiting_room)
      rows.find(shift, tiles.column + first, size);
    else
      __builtin_memcpy(tiles.column + first, column, size * sizeof(TileColumn));
  }
}

} // namespace
} // namespace gpucoord
