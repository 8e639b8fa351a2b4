// Goes through the neighbours of one site, one at a time. Its row lists them, unless there is none
// or the sites have outrun it: then the cursor looks through the cells.
#pragma once

#include "kernels/rows.h"
#include "kernels/site_tables.h"

namespace gpucoord {

// The pairs from one packed set to another.
struct Neighbors {
  int rows;
  int columns;
  double cutoff;
  const RowTable *listed; // Null without tiles.

  [[nodiscard]] GPUCOORD_INLINE bool are_listed(const SiteTables &tables) const
  {
    return listed != nullptr && !tables.is_outrun() && listed->size <= listed->capacity;
  }
};

struct CellPlace {
  int next_cell;
  SlotRange slots; // Empty after the last cell.
};

// The first cell from this one on that has sites. The stencil is made anew, to spare the registers
// of the loop over a row.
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

  // Several threads can share a row, each from its `first` neighbour on.
  GPUCOORD_INLINE NeighborCursor(const SiteTables &tables, const Neighbors &neighbors, int row,
                                 int first = 0, int sharers = 1)
      : own_(tables.set[neighbors.rows].site[row]), columns_(tables.set[neighbors.columns].site),
        by_cells_(!neighbors.are_listed(tables)), sharers_(sharers), others_turns_(first)
  {
    if (by_cells_) return;
    const RowBlock block = neighbors.listed->block[row / cluster_size];
    left_ = block.length - first;
    if (left_ <= 0) return;
    entry_ = neighbors.listed->entry + block.first + std::ptrdiff_t{cluster_size} * first +
             row % cluster_size;
    next_ = *entry_;
  }

  // False if there is no more. Skips slots that aren't wanted, before it reads their positions.
  template <class Wanted = AnySlot>
  GPUCOORD_INLINE bool advance(const SiteTables &tables, const Neighbors &neighbors,
                               const Wanted &is_wanted = {})
  {
    while (step(tables, neighbors, is_wanted))
      if (is_near) return true;
    return false;
  }

  // The same, but it may stop at an entry that isn't near. That keeps a GPU's threads in step.
  template <bool is_listed = false, class Wanted = AnySlot>
  GPUCOORD_INLINE bool step(const SiteTables &tables, const Neighbors &neighbors,
                            const Wanted &is_wanted = {})
  {
    const double cutoff2 = loose_square(neighbors.cutoff);
    while (!is_listed && by_cells_ && next_in_cells(tables, neighbors)) {
      if (!is_wanted(slot)) continue;
      separation = tables.nearest(columns_[slot].position - own_.position);
      is_near = norm2(separation) < cutoff2 && others_turns_-- == 0;
      if (!is_near) continue;
      others_turns_ = sharers_ - 1;
      return true;
    }
    by_cells_ = false;
    if (left_ <= 0) return false;

    const RowEntry entry = next_;
    left_ -= sharers_;
    if (left_ > 0) next_ = *(entry_ += std::ptrdiff_t{cluster_size} * sharers_);
    slot = entry.slot();
    is_near = entry.image() != RowEntry::padding_image && is_wanted(slot);
    if (!is_near) return true;
    // In this order, the two ends of a pair get opposite separations to the last bit.
    separation = columns_[slot].position - own_.position;
    if (entry.image() != 0) separation += image_shift(tables.motion.lattice, entry.image());
    is_near = norm2(separation) < cutoff2;
    return true;
  }

  int slot = 0;
  Vec3d separation{}; // To the neighbour.
  bool is_near = false;

private:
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
  int sharers_ = 1;
  int others_turns_ = 0; // Before its next neighbour in the cells.
  CellPlace place_{};
  const RowEntry *entry_ = nullptr;
  RowEntry next_; // It is on its way while the present one is used.
  int left_ = 0;
};

} // namespace gpucoord
