// A row's neighbours, a queue at a time. Finding them takes few instructions but differs from
// thread to thread, so it is kept apart from their evaluation, which a GPU's threads can then do in
// step.
#pragma once

#include "kernels/bond_pass.h"
#include "kernels/neighbor_cursor.h"

namespace gpucoord::kokkos {

// Unless it is `only_tiles`, it can also go through the cells.
template <bool only_tiles> class NeighborQueue {
public:
  // The row's `sharers` take turns at its tiles, and the one in the first `place` goes through the
  // cells.
  GPUCOORD_INLINE NeighborQueue(const SiteTables &tables, const Neighbors &neighbors,
                                const ImageShifts &shift, int row, int place, int sharers)
      : tables_(tables), neighbors_(neighbors), shift_(shift),
        columns_(tables.set[neighbors.columns].site), own_(tables.set[neighbors.rows].site + row),
        position_(own_->position), row_in_tile_(row % cluster_size), sharers_(sharers),
        on_tiles_(only_tiles || neighbors.are_on_tiles(tables)), on_cells_(!on_tiles_ && place == 0)
  {
    if (!on_tiles_) return;
    const TileRange range = neighbors.tiles.range[row / cluster_size];
    first_tile_ = range.first;
    place_.slots = {place, static_cast<int>(range.count)};
  }

  // Calls use(separation, slot, true) for each neighbour. The queue is sifted first, so that no
  // thread idles on a listed pair that is out of range.
  template <class Use>
  GPUCOORD_INLINE void for_each(const KeptBonds &kept, int thread, const Use &use)
  {
    const double cutoff2 = loose_square(neighbors_.cutoff);
    Entry queue[room];
    int length = kept.are_there ? take_even_share(kept, thread, queue) : -1;
    const bool reuses = length >= 0;
    int noted = 0;
    do {
      if (!reuses) {
        const int listed = on_tiles_ ? list_tiles(queue) : on_cells_ ? list_cells(queue) : 0;
        if (listed == 0) break;
        length = 0;
        go_through(queue, listed, [&](const Vec3d &separation, Entry entry) {
          if (norm2(separation) < cutoff2) queue[length++] = entry;
        });
      }
      go_through(queue, length, [&](const Vec3d &separation, Entry entry) {
        if (kept.are_wanted() && noted++ < KeptBonds::room) kept.at(thread, noted - 1) = entry;
        use(separation, entry.slot(), true);
      });
    } while (!reuses);
    if (kept.are_wanted()) kept.length[thread] = noted;
  }

private:
  using Entry = ListedNeighbor;
  static constexpr int room = 40; // Holds a first shell with its skin.
  static_assert(KeptBonds::room <= room);

  // Of the bonds that all the row's threads have kept, since tiles divide them unevenly. Returns
  // their number, which is negative if a thread had no room for its own.
  GPUCOORD_INLINE int take_even_share(const KeptBonds &kept, int thread, Entry *queue) const
  {
    const int place = thread % sharers_;
    const int first_thread = thread - place;
    int total = 0;
    for (int other = first_thread; other < first_thread + sharers_; ++other) {
      if (kept.length[other] > KeptBonds::room) return -1;
      total += kept.length[other];
    }
    int begin = total * place / sharers_;
    int end = total * (place + 1) / sharers_;
    int length = 0;
    for (int other = first_thread; end > 0; ++other) {
      const int of_other = kept.length[other];
      for (int k = greater(begin, 0); k < lesser(end, of_other); ++k)
        queue[length++] = kept.at(other, k);
      begin -= of_other;
      end -= of_other;
    }
    return length;
  }

  template <class Use>
  GPUCOORD_INLINE void go_through(const Entry *queue, int length, const Use &use) const
  {
    if (length == 0) return;
    Entry next = queue[0];
    Vec3d next_position = columns_[next.slot()].position;
    GPUCOORD_ROLLED
    for (int k = 1; k <= length; ++k) {
      // In this order, the two ends of a pair get opposite separations to the last bit.
      Vec3d separation = next_position - position_;
      const Entry entry = next;
      // The next site is on its way while this one is used.
      next = queue[lesser(k, length - 1)];
      next_position = columns_[next.slot()].position;
      if (entry.image() != 0)
        separation = !only_tiles && entry.image() == Entry::nearest_image
                         ? nearest(tables_, separation)
                         : separation + shift_[entry.image()];
      use(separation, entry);
    }
  }

  static GPUCOORD_OUT_OF_LINE_ON_DEVICE Vec3d nearest(const SiteTables &tables, Vec3d separation)
  {
    return tables.nearest(separation);
  }

  // The slots count the tiles here.
  GPUCOORD_INLINE int list_tiles(Entry *queue)
  {
    SlotRange &left = place_.slots;
    int length = 0;
    for (; left.begin < left.end && length + cluster_size <= room; left.begin += sharers_) {
      const TileMask mask = neighbors_.tiles.mask[first_tile_ + left.begin] >> row_in_tile_;
      const TileColumn tile = neighbors_.tiles.column[first_tile_ + left.begin];
      const Entry first = Entry::of(tile.first_site(), tile.image());
      GPUCOORD_UNROLL
      for (unsigned column = 0; column < cluster_size; ++column)
        if ((mask >> column * cluster_size & 1U) != 0) queue[length++] = first.after(column);
    }
    return length;
  }

  GPUCOORD_INLINE int list_cells(Entry *queue)
  {
    SlotRange &left = place_.slots;
    int length = 0;
    while (length < room) {
      if (left.begin == left.end)
        place_ = next_filled_cell(tables_, neighbors_.columns, position_, neighbors_.cutoff,
                                  place_.next_cell);
      if (left.begin == left.end) break;
      const int slot = left.begin++;
      if (columns_[slot].key != own_->key) queue[length++] = Entry::of(slot, Entry::nearest_image);
    }
    return length;
  }

  const SiteTables &tables_;
  const Neighbors &neighbors_;
  const ImageShifts &shift_;
  const Site *columns_;
  const Site *own_;
  Vec3d position_;
  int row_in_tile_;
  int sharers_;
  bool on_tiles_;
  bool on_cells_;
  CellPlace place_{};
  std::int64_t first_tile_ = 0;
};

} // namespace gpucoord::kokkos
