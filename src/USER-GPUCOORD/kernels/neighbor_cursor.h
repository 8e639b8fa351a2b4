// Goes through the neighbours of one site, one at a time. Tiles list them, unless there are none or
// the sites have outrun them: then it looks through the cells.
#pragma once

#include "kernels/rows.h"
#include "kernels/site_tables.h"

namespace gpucoord {

// The pairs from one packed set to another.
struct Neighbors {
  int rows;
  int columns;
  double cutoff;
  Tiles tiles;           // All null without tiles.
  ExpandedRows expanded; // Null unless the processor reads them.

  [[nodiscard]] GPUCOORD_INLINE bool are_on_tiles(const SiteTables &tables) const
  {
    return tiles.range != nullptr && !tables.is_outrun();
  }
};

struct CellPlace {
  int next_cell;
  SlotRange slots; // Empty after the last cell.
};

// The first cell from this one on that has sites. The stencil is made anew, to spare the registers
// of the loop over tiles.
GPUCOORD_RARE CellPlace next_filled_cell(const SiteTables &tables, int set, Vec3d position,
                                         double cutoff, int cell)
{
  const SetView &columns = tables.set[set];
  const CellPlace all{1, {0, cell == 0 ? columns.count : 0}};
  if (cutoff == no_cutoff) return all;
  const Stencil cells = tables.stencil(columns, position, cutoff);
  if (cells.is_futile(columns.count)) return all;
  for (; cell < static_cast<int>(cells.size()); ++cell) {
    const SlotRange slots = cells[cell].slots;
    if (slots.begin < slots.end) return {cell + 1, slots};
  }
  return {cell, {0, 0}};
}

struct AnySlot {
  GPUCOORD_INLINE bool operator()(int /*slot*/) const { return true; }
};

class NeighborCursor {
public:
  NeighborCursor() = default; // Has no neighbour.

  GPUCOORD_INLINE NeighborCursor(const SiteTables &tables, const Neighbors &neighbors, int row)
      : own_(tables.set[neighbors.rows].site[row]), columns_(tables.set[neighbors.columns].site),
        by_cells_(!neighbors.are_on_tiles(tables)), row_in_tile_(row % cluster_size)
  {
    if (by_cells_) return;
    const TileRange range = neighbors.tiles.range[row / cluster_size];
    first_tile_ = range.first;
    place_.slots = {0, static_cast<int>(range.count)};
  }

  // False if there is no more. Skips slots that aren't wanted, before it reads their positions.
  template <class Wanted = AnySlot>
  GPUCOORD_INLINE bool advance(const SiteTables &tables, const Neighbors &neighbors,
                               const Wanted &is_wanted = {})
  {
    const double cutoff2 = loose_square(neighbors.cutoff);
    while (by_cells_ ? next_in_cells(tables, neighbors) : next_in_tiles(neighbors.tiles)) {
      if (!is_wanted(slot)) continue;
      // In this order, the two ends of a pair get opposite separations to the last bit.
      separation = columns_[slot].position - own_.position;
      if (by_cells_)
        separation = tables.nearest(separation);
      else if (tile_.image() != 0)
        separation += image_shift(tables.motion.lattice, tile_.image());
      if (norm2(separation) < cutoff2) return true;
    }
    by_cells_ = false;
    return false;
  }

  int slot = 0;
  Vec3d separation{}; // To the neighbour.

private:
  // The slots count the tiles here.
  GPUCOORD_INLINE bool next_in_tiles(const Tiles &tiles)
  {
    while (left_ == 0) {
      if (place_.slots.begin == place_.slots.end) return false;
      const std::int64_t tile = first_tile_ + place_.slots.begin++;
      left_ = tiles.mask[tile] >> row_in_tile_ & first_row_of_tile;
      tile_ = tiles.column[tile];
    }
    slot = tile_.first_site() + static_cast<int>(trailing_zeros(left_) / cluster_size);
    left_ &= left_ - 1;
    return true;
  }

  GPUCOORD_INLINE bool next_in_cells(const SiteTables &tables, const Neighbors &neighbors)
  {
    do {
      if (place_.slots.begin == place_.slots.end)
        place_ = next_filled_cell(tables, neighbors.columns, own_.position, neighbors.cutoff,
                                  place_.next_cell);
      if (place_.slots.begin == place_.slots.end) return false;
      slot = place_.slots.begin++;
    } while (columns_[slot].key == own_.key);

    return true;
  }

  Site own_{};
  const Site *columns_ = nullptr;
  bool by_cells_ = false;
  int row_in_tile_ = 0;
  CellPlace place_{};
  std::int64_t first_tile_ = 0;
  TileColumn tile_{};
  TileMask left_ = 0;
};

} // namespace gpucoord
