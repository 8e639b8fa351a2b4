// The stages that choose the sites which other ranks need, pack and unpack them, and find the
// tiles that must wait for them.
#pragma once

#include "device/compaction.h"
#include "kernels/site_tables.h"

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

// Widens a spread by each member of the set.
struct MeasureRegion {
  static constexpr Kernel kernel = Kernel{"measure region"}.alone();

  int set;
  const int *first_body;
  Spread *spread;

  GPUCOORD_INLINE void run(const SiteTables &tables, int k) const
  {
    const Vec3d first = tables.bodies.position(*first_body);
    const Vec3d position = tables.bodies.position(tables.set[set].member[k]);
    for (int axis = 0; axis < 3; ++axis) {
      const Direction direction(tables.motion.lattice, axis);
      const double start = direction.coordinate(first);
      const double offset = direction.offset(start, direction.coordinate(position));
      if (k == 0) spread->start[axis] = start;
      atomic_max(offset < 0 ? &spread->below[axis] : &spread->above[axis], std::abs(offset));
    }
  }
};

// Marks the members that each peer needs.
struct MarkHalo {
  static constexpr Kernel kernel = Kernel{"mark halo"}.alone();

  int set;
  int peers;
  const Extent *reaches; // Of each peer, with the halo's radius.
  Marks marks;

  GPUCOORD_INLINE void run(const SiteTables &tables, int k) const
  {
    const Lattice &lattice = tables.motion.lattice;
    const Direction direction[3] = {{lattice, 0}, {lattice, 1}, {lattice, 2}};
    const Vec3d position = tables.bodies.position(tables.set[set].member[k]);
    double at[3];
    for (int axis = 0; axis < 3; ++axis) at[axis] = direction[axis].coordinate(position);
    for (int peer = 0; peer < peers; ++peer) {
      const Extent &reach = reaches[peer];
      const auto is_beyond = [&](int axis) {
        return std::abs(direction[axis].offset(at[axis], reach.middle[axis])) >
               reach.half_width[axis];
      };
      if (!is_beyond(0) && !is_beyond(1) && !is_beyond(2)) marks.set(peer, k);
    }
  }
};

// Sets `needs_halo` in the ranges of the tiles.
struct MarkBoundary {
  static constexpr Kernel kernel = Kernel{"mark boundary"}.alone();

  int column_set;
  Tiles tiles;

  GPUCOORD_INLINE void run(const SiteTables &tables, int cluster) const
  {
    TileRange &range = tiles.range[cluster];
    const TileColumn *tile = tiles.column + range.first;
    const SetView &columns = tables.set[column_set];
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

struct PackSites {
  static constexpr Kernel kernel{"pack sites"};

  int set;
  const int *sent_members;
  Site *message;

  GPUCOORD_INLINE void run(const SiteTables &tables, int k) const
  {
    const SetView &view = tables.set[set];
    const int body = view.member[sent_members[k]];
    message[k] = {tables.bodies.position(body), tables.bodies.key(body, view.by_molecule)};
  }
};

struct Strided {
  double *first;
  std::ptrdiff_t stride;

  GPUCOORD_INLINE double &operator[](int k) const { return first[k * stride]; }
};

// Of several numbers for each slot of a set.
enum class Layout : std::uint8_t { by_column, by_site };

struct ValuesOfSet {
  int set;
  Layout layout;
  double *values;

  // A site's numbers, from this column on.
  [[nodiscard]] GPUCOORD_INLINE Strided of(const SiteTables &tables, int source, int width,
                                           int column) const
  {
    const SetView &view = tables.set[set];
    const std::ptrdiff_t slot = view.slot_of_source[source];
    if (layout == Layout::by_site) return {values + slot * width + column, 1};
    return {values + std::ptrdiff_t{column} * view.count + slot, view.count};
  }
};

// These two pack the numbers on each slot, and put those that arrive in their slots.
// They go through the message in its order, since it may be in the host's memory. An index stands
// for `each` numbers: one on a GPU, and all of a site's on a CPU.
struct PackValues {
  static constexpr Kernel kernel{"pack values"};

  ValuesOfSet array;
  int width;
  int each;
  const int *sent_members;
  double *message;

  GPUCOORD_INLINE void run(const SiteTables &tables, int k) const
  {
    const int first = k * each;
    const Strided from = array.of(tables, sent_members[first / width], width, first % width);
    for (int column = 0; column < each; ++column) message[first + column] = from[column];
  }
};

struct PlaceValues {
  static constexpr Kernel kernel{"place values"};

  ValuesOfSet array;
  int width;
  int each;
  const double *message;

  GPUCOORD_INLINE void run(const SiteTables &tables, int k) const
  {
    const int first = k * each;
    const int source = tables.set[array.set].members + first / width;
    const Strided to = array.of(tables, source, width, first % width);
    for (int column = 0; column < each; ++column) to[column] = message[first + column];
  }
};

using HaloStages = List<PackSites, PackValues, PlaceValues, MeasureRegion, MarkHalo, MarkBoundary>;

} // namespace gpucoord
