// The outer list: a team takes a row cluster, and each thread some cells of its stencil. Its tiles
// wait with the thread until the team has claimed room. One that has too many finds them again.
#pragma once

#include "device/kokkos/launch.h"
#include "kernels/tile_search.h"

namespace gpucoord::kokkos {

class ClusterSearch {
public:
  GPUCOORD_INLINE ClusterSearch(const SiteTables &tables, const TileListView &list, int cluster)
      : lattice_(tables.motion.lattice), columns_(tables.set[list.columns]), radius_(list.radius),
        rows_(tables.set[list.rows].reference + cluster * cluster_size),
        own_(own_rows(tables, tables.set[list.rows], cluster))
  {
    const int last = list.row_count - 1 - cluster * cluster_size;
    GPUCOORD_UNROLL
    for (int row = 0; row < cluster_size; ++row) position_[row] = rows_[lesser(row, last)];
  }

  // Counts this thread's tiles, and stores up to `room` of them.
  GPUCOORD_INLINE int find(const Member &member, TileColumn *column, int room) const
  {
    int found = 0;
    for_each_stencil(columns_.grid, rows_, own_, radius_, [&](unsigned rows, const Stencil &cells) {
      // Several threads take turns at a cell's clusters.
      const int sharers = lesser(member.team_size(), 2);
      const int place = member.team_rank() % sharers;
      const auto size = static_cast<int>(cells.size());
      for (int k = member.team_rank() / sharers; k < size; k += member.team_size() / sharers) {
        const StencilCell cell = cells[k];
        if (cell.slots.begin == cell.slots.end) continue;
        const Vec3d shift = image_shift(lattice_, cell.image);
        const int end = ceil_div(cell.slots.end, cluster_size);
        for (int cluster = cell.slots.begin / cluster_size + place; cluster < end;
             cluster += sharers) {
          if (!starts_here(cluster, cell.slots, shift, rows)) continue;
          if (found < room) column[found] = TileColumn::of(cluster, cell.image);
          ++found;
        }
      }
    });
    return found;
  }

private:
  // Whether the tile's first pair is of this cell and these rows.
  [[nodiscard]] GPUCOORD_INLINE bool starts_here(int cluster, const SlotRange &cell,
                                                 const Vec3d &shift, unsigned rows) const
  {
    const int end = lesser((cluster + 1) * cluster_size, cell.end);
    GPUCOORD_ROLLED
    for (int slot = cluster * cluster_size; slot < end; ++slot) {
      const Vec3d column = columns_.reference[slot] + shift;
      unsigned near = 0;
      GPUCOORD_UNROLL
      for (int row = 0; row < cluster_size; ++row)
        near |= (norm2(position_[row] - column) < radius_ * radius_ ? 1U : 0U) << row;
      near &= own_;
      if (near != 0) return slot >= cell.begin && (lowest_bit(near) & rows) != 0;
    }
    return false;
  }

  const Lattice &lattice_;
  const SetView &columns_;
  double radius_;
  const Vec3d *rows_;
  unsigned own_;
  Vec3d position_[cluster_size]{};
};

// Where a cluster's tiles land varies from run to run. What they are, and their order, doesn't.
struct FindTiles {
  SiteTables tables;
  TileSearch search;

  GPUCOORD_INLINE void operator()(const Member &member) const
  {
    const Team team(member);
    const int cluster = member.league_rank() * search.cluster_stride;
    const ClusterSearch rows(tables, search.list, cluster);
    const Tiles &tiles = search.list.tiles;
    constexpr int waiting_room = 24;
    TileColumn waiting[waiting_room];
    TileColumn *column = waiting;
    int room = waiting_room;
    // One copy of the code makes both passes, so that they round alike.
    GPUCOORD_ROLLED
    for (int pass = 0; pass < 2; ++pass) {
      const int own = rows.find(member, column, room);
      if (pass == 1) return;
      const int all = team.sum(own);
      // Kokkos's scan could claim the room too, but it does so in a loop that all teams contend in.
      const Word start =
          team.lane == 0 ? gpucoord::atomic_add(search.found, static_cast<Word>(all)) : 0;
      const auto first = static_cast<std::int64_t>(team.sum(start)) + member.team_scan(own);
      if (team.lane == 0) tiles.range[cluster] = TileRange::searched(first, all);
      if (own == 0 || first + own > tiles.capacity) return;
      column = tiles.column + first;
      room = own;
      if (own > waiting_room) continue;
      for (int k = 0; k < own; ++k) column[k] = waiting[k];
      return;
    }
  }
};

} // namespace gpucoord::kokkos
