// Passes over bonds on the host: rows across the lanes, each with its own next neighbour.
#pragma once

#include "device/host/simd.h"
#include "kernels/bond_loop.h"

#include <optional>
#include <utility>

namespace gpucoord {
namespace { // Each instruction set needs its own copy.

class LaneRows {
public:
  using V = Doubles;
  struct Slots {
    int of[double_lanes];
  };

  // Lanes past the end repeat the last row, and have no bonds.
  GPUCOORD_INLINE LaneRows(const SiteTables &tables, const BondPass &pass, int first)
      : tables_(tables), neighbors_(pass.neighbors)
  {
    for (int lane = 0; lane < double_lanes; ++lane) {
      own.of[lane] = lesser(first + lane, pass.row_count - 1);
      is_own_[lane] =
          first + lane < pass.row_count && is_own_slot(tables, neighbors_.rows, first + lane);
    }
  }

  static GPUCOORD_INLINE V gather(const double *data, const Slots &slots)
  {
    return gather(data, slots, std::make_integer_sequence<int, double_lanes>{});
  }

  template <class Use> GPUCOORD_INLINE void for_each_bond(const Use &use) const
  {
    Block block;
    Progress progress;
    do {
      fill(progress, block);
      Integers found{};
      for (int lane = 0; lane < double_lanes; ++lane) found[lane] = block.found[lane];
      for (int k = 0; k < block.length; ++k) use(block.separation[k], block.slots[k], found > k);
    } while (!progress.is_done);
  }

  static GPUCOORD_INLINE V total(V own_part) { return own_part; }

  template <class Use> GPUCOORD_INLINE void for_each_row(const Use &use) const
  {
    GPUCOORD_ROLLED
    for (int lane = 0; lane < double_lanes; ++lane)
      if (is_own_[lane]) use(lane, own.of[lane]);
  }

  Slots own;

private:
  struct Block {
    static constexpr int room = 40; // Holds a first shell with its skin.
    int length;
    int found[double_lanes];
    Vec3<V> separation[room];
    Slots slots[room];

    GPUCOORD_INLINE void put(int k, int lane, int slot, const Vec3d &d)
    {
      slots[k].of[lane] = slot;
      separation[k].x[lane] = d.x;
      separation[k].y[lane] = d.y;
      separation[k].z[lane] = d.z;
    }
  };

  // Of a local type, so that this instruction set's code for it stays in this file.
  struct Cursors {
    NeighborCursor of[double_lanes];
  };

  struct Progress {
    bool is_done = false;
    unsigned tiles = 0;
    std::optional<Cursors> cursors; // Only without tiles.
  };

  template <int... lane>
  static GPUCOORD_INLINE V gather(const double *data, const Slots &slots,
                                  std::integer_sequence<int, lane...> /*lanes*/)
  {
    return V{data[slots.of[lane]]...};
  }

  // All rows together, and with no branch on a pair, which is far quicker than a cursor for each.
  GPUCOORD_INLINE void fill_from_tiles(Progress &progress, Block &block) const
  {
    constexpr TileMask first_rows = 0x0101010101010101U * ((1U << double_lanes) - 1);
    const Tiles &tiles = neighbors_.tiles;
    const TileRange range = tiles.range[own.of[0] / cluster_size];
    const Site *rows = tables_.set[neighbors_.rows].site + own.of[0];
    const Site *columns = tables_.set[neighbors_.columns].site;
    const double cutoff2 = loose_square(neighbors_.cutoff);
    int longest = 0;
    for (; progress.tiles < range.count && longest + cluster_size <= Block::room;
         ++progress.tiles) {
      const TileColumn tile = tiles.column[range.first + progress.tiles];
      const Vec3d shift =
          tile.image() != 0 ? image_shift(tables_.motion.lattice, tile.image()) : Vec3d{};
      TileMask pairs =
          tiles.mask[range.first + progress.tiles] >> own.of[0] % cluster_size & first_rows;
      for (; pairs != 0; pairs &= pairs - 1) {
        const unsigned bit = __builtin_ctzll(pairs);
        const auto lane = static_cast<int>(bit % cluster_size);
        const int slot = tile.first_site() + static_cast<int>(bit / cluster_size);
        const Vec3d d = (columns[slot].position - rows[lane].position) + shift;
        block.put(block.found[lane], lane, slot, d);
        longest = greater(longest, block.found[lane] += norm2(d) < cutoff2 ? 1 : 0);
      }
    }
    progress.is_done = progress.tiles == range.count;
  }

  GPUCOORD_INLINE void fill_from_cells(Progress &progress, Block &block) const
  {
    const bool starts = !progress.cursors;
    if (starts) progress.cursors = Cursors{};
    progress.is_done = true;
    for (int lane = 0; lane < double_lanes; ++lane) {
      NeighborCursor &cursor = progress.cursors->of[lane];
      if (starts && is_own_[lane]) cursor = NeighborCursor(tables_, neighbors_, own.of[lane]);
      int &k = block.found[lane];
      for (; k < Block::room && cursor.advance(tables_, neighbors_); ++k)
        block.put(k, lane, cursor.slot, cursor.separation);
      if (k == Block::room) progress.is_done = false;
    }
  }

  __attribute__((noinline)) void fill(Progress &progress, Block &block) const
  {
    for (int &found : block.found) found = 0;
    if (neighbors_.are_on_tiles(tables_))
      fill_from_tiles(progress, block);
    else
      fill_from_cells(progress, block);
    block.length = 0;
    for (const int found : block.found) block.length = greater(block.length, found);
    for (int lane = 0; lane < double_lanes; ++lane)
      for (int k = block.found[lane]; k < block.length; ++k) block.put(k, lane, 0, {});
  }

  const SiteTables &tables_;
  const Neighbors &neighbors_;
  bool is_own_[double_lanes];
};

template <BondRole role, class Evaluator>
__attribute__((noinline)) void pass_rows(const SiteTables &tables, const BondPass &pass,
                                         const Evaluator &evaluator, int begin, int end,
                                         double (&virial)[virial_size])
{
  Doubles lanes[virial_size]{};
  for (int first = begin * cluster_size; first < lesser(end * cluster_size, pass.row_count);
       first += double_lanes) {
    const LaneRows rows(tables, pass, first);
    BondLoop<Evaluator, LaneRows>(pass, evaluator, rows).template run<role>(lanes);
  }
  for (int k = 0; k < virial_size; ++k) virial[k] = Lanes<Doubles>::sum(lanes[k]);
}

} // namespace

} // namespace gpucoord
