// The stages that choose the sites which other ranks need, pack and unpack them, and find the
// tiles that must wait for them.
#pragma once

#include "neighbor/site_tables.h"

namespace gpucoord {

// Where a rank's sites are: an interval along each of the three directions of the box.
struct Extent {
  double middle[3];
  double half_width[3]; // Negative without sites.
};

// A fractional coordinate if the direction is periodic, else a Cartesian one.
class Direction {
public:
  GPUCOORD_INLINE Direction(const Lattice &lattice, int axis)
      : periodic_(norm2(lattice.dual[axis]) > 0),
        normal_(periodic_ ? lattice.dual[axis] : unit_vector(axis))
  {
  }

  [[nodiscard]] GPUCOORD_INLINE double coordinate(const Vec3d &position) const
  {
    return dot(normal_, position);
  }
  [[nodiscard]] double span(double length) const { return length * norm(normal_); }
  [[nodiscard]] GPUCOORD_INLINE double offset(double from, double to) const
  {
    return periodic_ ? to - from - std::rint(to - from) : to - from;
  }

private:
  bool periodic_;
  Vec3d normal_;
};

// The offsets are from one of the sites, so that a region across the boundary stays narrow.
struct Spread {
  double start[3];
  double below[3];
  double above[3];
};

// Widens the Spread at `to` by a member of the set. `index` points to the body that it starts from.
template <> struct Kernel<Stage::measure_region> : Unfused {
  static GPUCOORD_INLINE void run(const SiteTables &tables, const Launch &launch, int k)
  {
    Spread &spread = *static_cast<Spread *>(launch.to);
    const Vec3d first = tables.bodies.position(*launch.index);
    const Vec3d position = tables.bodies.position(tables.set[launch.argument].member[k]);
    for (int axis = 0; axis < 3; ++axis) {
      const Direction direction(tables.motion.lattice, axis);
      const double start = direction.coordinate(first);
      const double offset = direction.offset(start, direction.coordinate(position));
      if (k == 0) spread.start[axis] = start;
      atomic_max(offset < 0 ? &spread.below[axis] : &spread.above[axis], std::abs(offset));
    }
  }
};

// For each peer and each so many members: a bit for those that it needs, and their number.
struct HaloBlock {
  static constexpr int word_bits = 64;
  static constexpr int size = 8 * word_bits;

  Word needed[size / word_bits];
};

// The tables go by peer, then by block.
struct HaloChoice {
  const Extent *reach; // Of each peer, with the halo's radius.
  HaloBlock *block;
  Word *count; // Once the host has added them up, each block's first place in the list.
  int peers;
  int blocks;
};

// The argument is the set, and `from` is the HaloChoice.
template <> struct Kernel<Stage::mark_halo> : Unfused {
  static GPUCOORD_INLINE void run(const SiteTables &tables, const Launch &launch, int k)
  {
    const HaloChoice choice = *static_cast<const HaloChoice *>(launch.from);
    const Lattice &lattice = tables.motion.lattice;
    const Direction direction[3] = {{lattice, 0}, {lattice, 1}, {lattice, 2}};
    const Vec3d position = tables.bodies.position(tables.set[launch.argument].member[k]);
    double at[3];
    for (int axis = 0; axis < 3; ++axis) at[axis] = direction[axis].coordinate(position);
    for (int peer = 0; peer < choice.peers; ++peer) {
      const Extent &reach = choice.reach[peer];
      const auto is_beyond = [&](int axis) {
        return std::abs(direction[axis].offset(at[axis], reach.middle[axis])) >
               reach.half_width[axis];
      };
      if (is_beyond(0) || is_beyond(1) || is_beyond(2)) continue;
      const int block = peer * choice.blocks + k / HaloBlock::size;
      atomic_add(&choice.block[block].needed[k % HaloBlock::size / HaloBlock::word_bits],
                 Word{1} << k % HaloBlock::word_bits);
      atomic_add(&choice.count[block], Word{1});
    }
  }
};

// Writes a block's marked members to the list at `to`, in their order.
template <> struct Kernel<Stage::list_halo> : Unfused {
  static GPUCOORD_INLINE void run(const SiteTables & /*tables*/, const Launch &launch, int block)
  {
    const HaloChoice choice = *static_cast<const HaloChoice *>(launch.from);
    int *next = static_cast<int *>(launch.to) + choice.count[block];
    int first = block % choice.blocks * HaloBlock::size;
    for (Word needed : choice.block[block].needed) {
      for (int member = first; needed != 0; needed >>= 1, ++member)
        if ((needed & 1) != 0) *next++ = member;
      first += HaloBlock::word_bits;
    }
  }
};

// Sets `needs_halo` in the ranges at `to`. Their columns are at `from`, and the argument is the set
// of those.
template <> struct Kernel<Stage::mark_boundary> : Unfused {
  static GPUCOORD_INLINE void run(const SiteTables &tables, const Launch &launch, int cluster)
  {
    TileRange &range = static_cast<TileRange *>(launch.to)[cluster];
    const TileColumn *tile = static_cast<const TileColumn *>(launch.from) + range.first;
    const SetView &columns = tables.set[launch.argument];
    int last_body = 0; // Those of the halos come after all others.
    for (int k = 0; k < range.outer_count && tables.bodies.is_own(last_body); ++k) {
      const int first = tile[k].first_site();
      GPUCOORD_UNROLL
      for (int column = 0; column < cluster_size; ++column)
        last_body = greater(last_body, columns.body[lesser(first + column, columns.count - 1)]);
    }
    range.needs_halo = tables.bodies.is_own(last_body) ? 0 : 1;
  }
};

// Copies the sites of the members in `index`.
template <> struct Kernel<Stage::collect_halo> {
  static GPUCOORD_INLINE void run(const SiteTables &tables, const Launch &launch, int k)
  {
    const SetView &set = tables.set[launch.argument];
    const int body = set.member[launch.index[k]];
    static_cast<Site *>(launch.to)[k] = {tables.bodies.position(body),
                                         tables.bodies.key(body, set.by_molecule)};
  }
};

// These two do the same for the numbers on each slot, and put those that arrive in their slots.
// They go through the message in its order, since it may be in the host's memory.
template <> struct Kernel<Stage::collect_values> {
  static GPUCOORD_INLINE void run(const SiteTables &tables, const Launch &launch, int k)
  {
    const SetView &set = tables.set[launch.argument];
    const int slot = set.slot_of_source[launch.index[k / launch.width]];
    const std::ptrdiff_t column = k % launch.width;
    static_cast<double *>(launch.to)[k] =
        static_cast<const double *>(launch.from)[column * set.count + slot];
  }
};

template <> struct Kernel<Stage::place_values> {
  static GPUCOORD_INLINE void run(const SiteTables &tables, const Launch &launch, int k)
  {
    const SetView &set = tables.set[launch.argument];
    const int slot = set.slot_of_source[set.members + k / launch.width];
    const std::ptrdiff_t column = k % launch.width;
    static_cast<double *>(launch.to)[column * set.count + slot] =
        static_cast<const double *>(launch.from)[k];
  }
};

} // namespace gpucoord
