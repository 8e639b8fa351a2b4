// The outer list: a team takes a row cluster, and each thread some cells of its stencil. They count
// their tiles, claim room for them, and then find them again.
#pragma once

#include "backend/kokkos/launch.h"
#include "neighbor/tile_search.h"

namespace gpucoord::kokkos {

class ClusterSearch {
public:
  GPUCOORD_INLINE ClusterSearch(const SiteTables &tables, const TileListView &list, int cluster)
      : lattice_(tables.motion.lattice), columns_(tables.set[list.columns]), radius_(list.radius),
        rows_(tables.set[list.rows].reference + cluster * cluster_size),
        own_(own_rows(tables, tables.set[list.rows], cluster))
  {
  }

  // Counts this thread's tiles, and stores up to `room` of them.
  GPUCOORD_INLINE int find(const Member &member, TileColumn *column, int room) const
  {
    int found = 0;
    for_each_stencil(columns_.grid, rows_, own_, radius_, [&](unsigned rows, const Stencil &cells) {
      const auto size = static_cast<int>(cells.size());
      for (int k = member.team_rank(); k < size; k += member.team_size()) {
        const StencilCell cell = cells[k];
        if (cell.slots.begin == cell.slots.end) continue;
        const Vec3d shift = image_shift(lattice_, cell.image);
        const int end = ceil_div(cell.slots.end, cluster_size);
        for (int cluster = cell.slots.begin / cluster_size; cluster < end; ++cluster) {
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
      for (int row = 0; row < cluster_size; ++row)
        if ((own_ >> row & 1U) != 0 && norm2(rows_[row] - column) < radius_ * radius_)
          return slot >= cell.begin && (rows >> row & 1U) != 0;
    }
    return false;
  }

  const Lattice &lattice_;
  const SetView &columns_;
  double radius_;
  const Vec3d *rows_;
  unsigned own_;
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
    TileColumn *column = nullptr;
    int room = 0;
    // One copy of the code makes both passes, so that they round alike.
    GPUCOORD_ROLLED
    for (int pass = 0; pass < 2; ++pass) {
      const int own = rows.find(member, column, room);
      if (pass == 1) return;
      const auto first =
          static_cast<std::int64_t>(member.team_scan(static_cast<Word>(own), search.found));
      const int all = team.sum(own);
      if (team.lane == 0) tiles.range[cluster] = {first, all, 0, 0};
      if (own == 0 || first + own > tiles.capacity) return;
      column = tiles.column + first;
      room = own;
    }
  }
};

} // namespace gpucoord::kokkos
