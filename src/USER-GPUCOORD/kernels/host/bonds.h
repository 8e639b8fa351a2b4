// Passes over bonds on the host: rows across the lanes, each with its own next neighbour.
#pragma once

#include "device/host/simd.h"
#include "kernels/bond_loop.h"

#include <optional>

namespace gpucoord {
namespace { // Each instruction set needs its own copy.

// By a row entry's image. That of padding is out of any range.
struct QuadShifts {
  Quad of[ListedNeighbor::padding + 1]{};

  explicit QuadShifts(const Lattice &lattice)
  {
    for (int image = 0; image < image_count; ++image) {
      const Vec3d shift = image_shift(lattice, image);
      of[image] = Quad{shift.x, shift.y, shift.z, 0};
    }
    of[ListedNeighbor::padding][0] = HUGE_VAL;
  }
};

class LaneRows {
public:
  using V = Doubles;
  struct Slots {
    int of[double_lanes];
  };

  // Lanes past the end repeat the last row, and have no bonds.
  GPUCOORD_INLINE LaneRows(const SiteTables &tables, const BondPass &pass, const QuadShifts &shifts,
                           int first)
      : tables_(tables), neighbors_(pass.neighbors), shifts_(shifts)
  {
    for (int lane = 0; lane < double_lanes; ++lane) {
      own.of[lane] = lesser(first + lane, pass.row_count - 1);
      is_own_[lane] =
          first + lane < pass.row_count && is_own_slot(tables, neighbors_.rows, first + lane);
    }
  }

  // On a small rank, most sites are its halo's.
  [[nodiscard]] GPUCOORD_INLINE bool has_own() const
  {
    bool any = false;
    for (const bool is_own : is_own_) any |= is_own;
    return any;
  }

  static GPUCOORD_INLINE V gather(const double *data, const Slots &slots)
  {
    return Lanes<V>::of([&](int lane) GPUCOORD_LAMBDA { return data[slots.of[lane]]; });
  }

  static GPUCOORD_INLINE int slot_in(const Slots &slots, int lane) { return slots.of[lane]; }

  template <int capacity, class Use>
  static GPUCOORD_INLINE void read(const SiteRecords<double> &records, const Slots &slots,
                                   const Use &use)
  {
    constexpr int most_quads = capacity <= most_unrolled ? ceil_div(capacity, 4) : capacity;
    for_each_sum<most_quads>(ceil_div(records.numbers, 4), [&](int quad) GPUCOORD_LAMBDA {
      Quad of_lane[double_lanes];
      GPUCOORD_UNROLL
      for (int lane = 0; lane < double_lanes; ++lane)
        __builtin_memcpy(&of_lane[lane], records.of(slots.of[lane]) + std::ptrdiff_t{2} * quad,
                         sizeof(Quad));
      const Lanes<V>::Quads across = Lanes<V>::transposed(of_lane);
      GPUCOORD_UNROLL
      for (int k = 0; k < 4; ++k)
        if (4 * quad + k < lesser(records.numbers, capacity)) use(4 * quad + k, across.of[k]);
    });
  }

  template <class Use> GPUCOORD_INLINE void for_each_bond(const Use &use) const
  {
    Block block;
    Progress progress;
    do {
      fill(progress, block);
      for (int k = 0; k < block.length; ++k)
        use(block.separation[k], block.slots[k], block.exists[k] != 0);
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
    Integers exists[room];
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
    int entries = 0;
    std::optional<Cursors> cursors; // Only without rows.
  };

  GPUCOORD_INLINE void fill_from_rows(Progress &progress, Block &block) const
  {
    const RowBlock rows = neighbors_.expanded.block[own.of[0] / cluster_size];
    const ListedNeighbor *entry = neighbors_.expanded.entry + rows.first + own.of[0] % cluster_size;
    const Site *columns = tables_.set[neighbors_.columns].site;
    const V cutoff2 = splat<V>(loose_square(neighbors_.cutoff));
    Quad position[double_lanes];
    for (int lane = 0; lane < double_lanes; ++lane)
      __builtin_memcpy(&position[lane], tables_.set[neighbors_.rows].site + own.of[lane],
                       sizeof(Quad));

    int length = 0;
    int k = progress.entries;
    for (; k < rows.length && length < Block::room; ++k) {
      Quad apart[double_lanes];
      GPUCOORD_UNROLL
      for (int lane = 0; lane < double_lanes; ++lane) {
        const ListedNeighbor other = entry[std::ptrdiff_t{cluster_size} * k + lane];
        __builtin_memcpy(&apart[lane], columns + other.slot(), sizeof(Quad));
        // In this order, the two ends of a pair get opposite separations to the last bit.
        apart[lane] = (apart[lane] - position[lane]) + shifts_.of[other.image()];
        block.slots[length].of[lane] = other.slot();
      }
      const Lanes<V>::Quads across = Lanes<V>::transposed(apart);
      const Vec3<V> d{across.of[0], across.of[1], across.of[2]};
      // A branch, since loads may have to wait for any store whose address is still unknown.
      if (Lanes<V>::below(norm2(d), cutoff2) == 0) continue;
      const auto is_near = norm2(d) < cutoff2;
      block.exists[length] = is_near;
      block.separation[length] = {is_near ? d.x : V{}, is_near ? d.y : V{}, is_near ? d.z : V{}};
      ++length;
    }
    block.length = length;
    progress.entries = k;
    progress.is_done = k == rows.length;
  }

  GPUCOORD_INLINE void fill_from_cells(Progress &progress, Block &block) const
  {
    const bool starts = !progress.cursors;
    if (starts) progress.cursors = Cursors{};
    Integers found{};
    block.length = 0;
    for (int lane = 0; lane < double_lanes; ++lane) {
      NeighborCursor &cursor = progress.cursors->of[lane];
      if (starts && is_own_[lane]) cursor = NeighborCursor(tables_, neighbors_, own.of[lane]);
      int k = 0;
      for (; k < Block::room && cursor.advance(tables_, neighbors_); ++k)
        block.put(k, lane, cursor.slot, cursor.separation);
      found[lane] = k;
      block.length = greater(block.length, k);
    }
    for (int lane = 0; lane < double_lanes; ++lane)
      for (auto k = static_cast<int>(found[lane]); k < block.length; ++k) block.put(k, lane, 0, {});
    for (int k = 0; k < block.length; ++k) block.exists[k] = found > k;
    progress.is_done = block.length < Block::room;
  }

  __attribute__((noinline)) void fill(Progress &progress, Block &block) const
  {
    if (neighbors_.are_on_tiles(tables_))
      fill_from_rows(progress, block);
    else
      fill_from_cells(progress, block);
  }

  const SiteTables &tables_;
  const Neighbors &neighbors_;
  const QuadShifts &shifts_;
  bool is_own_[double_lanes];
};

template <BondRole role, class Evaluator>
__attribute__((noinline)) void pass_rows(const SiteTables &tables, const BondPass &pass,
                                         const Evaluator &evaluator, int begin, int end,
                                         double (&virial)[virial_size])
{
  Doubles lanes[virial_size]{};
  double own_tallies[keeps_tallies<role, Evaluator> ? Tallies::most_bins : 1];
  const int bins = keeps_tallies<role, Evaluator> ? pass.tallies.bins : 0;
  for (int bin = 0; bin < bins; ++bin) own_tallies[bin] = 0;
  const auto tally = [&](int bin, double amount) GPUCOORD_LAMBDA { own_tallies[bin] += amount; };
  const QuadShifts shifts(tables.motion.lattice);
  for (int first = begin * cluster_size; first < lesser(end * cluster_size, pass.row_count);
       first += double_lanes) {
    const LaneRows rows(tables, pass, shifts, first);
    if (rows.has_own()) pass_over<role, false>(tables, pass, evaluator, rows, tally, lanes);
  }
  for (int bin = 0; bin < bins; ++bin) pass.tallies.first[bin].add(own_tallies[bin]);
  for (int k = 0; k < virial_size; ++k) virial[k] = Lanes<Doubles>::sum(lanes[k]);
}

} // namespace

} // namespace gpucoord
