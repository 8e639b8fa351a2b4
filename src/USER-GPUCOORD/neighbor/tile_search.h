// Finds a row cluster's outer list: the column clusters that have a site in range, through the
// stencil of cells round it.
#pragma once

#include "neighbor/site_tables.h"

namespace gpucoord {

// A bit for each row of the cluster that exists and is this rank's.
GPUCOORD_INLINE unsigned own_rows(const SiteTables &tables, const SetView &rows, int cluster)
{
  const int first = cluster * cluster_size;
  const int count = lesser(cluster_size, rows.count - first);
  if (rows.members == rows.count) return (1U << count) - 1;
  unsigned own = 0;
  for (int row = 0; row < count; ++row)
    own |= (tables.bodies.is_own(rows.body[first + row]) ? 1U : 0U) << row;
  return own;
}

// `Rows` holds the 8 positions, and its near() gives a bit for each that is in range of a point. A
// team's append() numbers its lanes that have something to store.
template <class Rows, class Team> class ClusterSearch {
public:
  GPUCOORD_INLINE ClusterSearch(const SiteTables &tables, const TileListView &list, int cluster,
                                const Team &team)
      : tables_(tables), columns_(tables.set[list.columns]), team_(team), radius_(list.radius),
        first_row_(tables.set[list.rows].reference + cluster * cluster_size),
        own_(own_rows(tables, tables.set[list.rows], cluster)),
        rows_(first_row_, lesser(cluster_size, list.row_count - cluster * cluster_size))
  {
  }

  // Stores up to `capacity` tiles, and counts all.
  GPUCOORD_INLINE int find(TileColumn *column, int capacity) const
  {
    if (own_ == 0) return 0;
    // The block round a scattered cluster holds mostly strangers, so its rows go one by one.
    const double alone = stencil(own_ & (0 - own_)).size();
    const bool scattered = stencil(own_).size() > cluster_size * alone;
    int found = 0;
    for (unsigned left = own_; left != 0;) {
      const unsigned rows = scattered ? left & (0 - left) : left;
      left &= ~rows;
      const Stencil cells = stencil(rows);
      const auto size = static_cast<int>(cells.size());
      for (int first = 0; first < size; first += Team::size) {
        const int k = first + team_.lane;
        const StencilCell cell = k < size ? cells[k] : StencilCell{};
        const bool filled = cell.slots.begin < cell.slots.end;
        if (!team_.any(filled)) continue;
        const Vec3d shift = image_shift(tables_.motion.lattice, cell.image);
        for (int cluster = cell.slots.begin / cluster_size;
             team_.any(filled && cluster * cluster_size < cell.slots.end); ++cluster) {
          const bool listed = filled && starts_here(cluster, cell.slots, shift, rows);
          const int place = team_.append(listed, found);
          if (listed && place < capacity) column[place] = TileColumn::of(cluster, cell.image);
        }
      }
    }
    return found;
  }

private:
  [[nodiscard]] GPUCOORD_INLINE Stencil stencil(unsigned rows) const
  {
    Vec3d lo{HUGE_VAL, HUGE_VAL, HUGE_VAL};
    Vec3d hi = lo * -1.0;
    for (int row = 0; row < cluster_size; ++row) {
      if ((rows >> row & 1U) == 0) continue;
      const Vec3d u = columns_.grid.fractional(first_row_[row]);
      lo = {lesser(lo.x, u.x), lesser(lo.y, u.y), lesser(lo.z, u.z)};
      hi = {greater(hi.x, u.x), greater(hi.y, u.y), greater(hi.z, u.z)};
    }
    return {columns_.grid, lo, hi, radius_, true};
  }

  // A tile can be reached through several cells and rows. It is listed only through those of its
  // first pair.
  [[nodiscard]] GPUCOORD_INLINE bool starts_here(int cluster, const SlotRange &cell,
                                                 const Vec3d &shift, unsigned rows) const
  {
    const int first = cluster * cluster_size;
    const int end = lesser(first + cluster_size, cell.end);
    const Vec3d *reference = columns_.reference;
    unsigned near = 0;
    for (int slot = greater(first, cell.begin); slot < end && near == 0; ++slot)
      near = rows_.near(reference[slot] + shift, radius_ * radius_) & own_;
    if ((near & (0 - near) & rows) == 0) return false;
    for (int slot = first; slot < cell.begin; ++slot)
      if ((rows_.near(reference[slot] + shift, radius_ * radius_) & own_) != 0) return false;
    return true;
  }

  const SiteTables &tables_;
  const SetView &columns_;
  const Team &team_;
  double radius_;
  const Vec3d *first_row_;
  unsigned own_;
  Rows rows_;
};

} // namespace gpucoord
