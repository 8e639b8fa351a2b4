// The cells into which a site set is sorted.
//
// The cells are LAMMPS's neighbour bins, merged or split by a power of two to suit the cutoff, and
// an atom is in the cell of its bin. Atoms move on after LAMMPS has binned them, so the grid has a
// *slack*: how far the furthest lies outside its cell. Without usable bins, the cells are our own,
// and follow the box's edges at any tilt.
//
// Sites are ordered along a Hilbert curve through still finer cells, so each cell's sites are
// consecutive, and any 8 consecutive sites are close together.
#pragma once

#include "core/frame.h"
#include "device/atomics.h"
#include "kernels/hilbert.h"

namespace gpucoord {

struct SlotRange {
  int begin;
  int end;
};

struct alignas(16) Cell {
  Word id; // Zero in an unused entry.
  SlotRange slots;
};

struct CellRange {
  int begin[3];
  int end[3];
};

struct FineCell {
  Vec3<std::uint32_t> index;
  double outside; // How far the site lies outside its cell or the box, along any axis.
};

struct CellGrid {
  // Cells that are this many apart share an entry, so that a box of any size fits a 64-bit key.
  static constexpr int fold_bits = 18;
  static constexpr int fold = 1 << fold_bits;

  Vec3d corner{};
  Vec3d normal[3]{}; // Gives a coordinate that runs from 0 to 1 across the box.
  double width[3]{};
  double scale[3]{};     // Cells across the box. The last one may be a part.
  double per_width[3]{}; // The inverses of those two.
  double cell_share[3]{};
  int count[3]{};
  bool periodic[3]{};
  bool orthogonal = false;
  bool from_bins = false;
  int merged_bits = 0; // A cell is so many doublings of a bin,
  int split_cells = 1; // or a bin is so many cells.
  int fine_bits = 0;   // Of the finer cells, along one axis of a cell.
  int axis_bits = 0;   // Of all finer cells along an axis.
  bool hashed = false; // Most cells are empty, so only the others have entries.
  int entries = 0;
  Cell *table = nullptr; // Null if the set isn't sorted.
  double slack = 0;      // Only the kernels know it.
  double most_slack = 0; // With more, the bins are of no use.

  // LAMMPS's bins are Cartesian, and cover all that a tilted box reaches. Such a *sheared* grid
  // doesn't repeat with the box, so it is not `periodic`. These are in its coordinates.
  bool sheared = false;
  Vec3d box_corner{};
  Vec3d box_normal[3]{}; // Zero for an open direction, as is the next.
  Vec3d period[3]{};
  double per_box_width[3]{};

  CellGrid() = default;

  // For `sites` on this rank, of `total_sites` in the box. The bins may be empty.
  CellGrid(const Box &box, const Bins &bins, double cutoff, int sites, double total_sites);

  // Two stages must agree on a site's cell to the last bit, so these four leave the compiler no
  // choice of what to fuse.
  [[nodiscard]] GPUCOORD_INLINE Vec3d fractional(const Vec3d &position) const
  {
    return along(normal, position - corner);
  }

  // From the grid's coordinates to those of the box.
  [[nodiscard]] GPUCOORD_INLINE Vec3d in_box(const Vec3d &u) const
  {
    return sheared ? along(box_normal, u - box_corner) : u;
  }

  [[nodiscard]] GPUCOORD_INLINE Vec3d wrap(Vec3d p, const Lattice &lattice) const
  {
    const Vec3d u = in_box(fractional(p));
    GPUCOORD_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      const Vec3d &v = lattice.vector[axis];
      const double back = -std::floor(u[axis]);
      p = {std::fma(v.x, back, p.x), std::fma(v.y, back, p.y), std::fma(v.z, back, p.z)};
    }
    return p;
  }

  // The outer cells of an open direction reach to infinity.
  [[nodiscard]] GPUCOORD_INLINE bool is_open(int axis) const { return !periodic[axis] && !sheared; }

  // The cells that a site may be given: those of its bin, or else all.
  [[nodiscard]] GPUCOORD_INLINE CellRange cells_of_bin(const Bins &bins, int bin) const
  {
    CellRange range{};
    GPUCOORD_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      const int local = bins.local_count[axis];
      const int in_box =
          lesser(greater(bin % local + bins.local_first[axis], 0), bins.count[axis] - 1);
      range.begin[axis] = (in_box >> merged_bits) * split_cells;
      range.end[axis] = range.begin[axis] + split_cells;
      bin /= local;
    }
    return range;
  }
  [[nodiscard]] GPUCOORD_INLINE CellRange all_cells() const
  {
    return {{0, 0, 0}, {count[0], count[1], count[2]}};
  }

  // The finer cell of these cells that is nearest to a position.
  [[nodiscard]] GPUCOORD_INLINE FineCell fine_cell(const Vec3d &position,
                                                   const CellRange &cells) const
  {
    const Vec3d u = fractional(position);
    const double fine = 1 << fine_bits;
    std::uint32_t index[3];
    double outside = 0;
    GPUCOORD_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      const double place = std::fma(u[axis], scale[axis], 0.0);
      const double begin = cells.begin[axis];
      const double end = lesser<double>(cells.end[axis], scale[axis]);
      const double below = is_open(axis) && begin == 0 ? 0 : begin - place;
      const double above = is_open(axis) && end == scale[axis] ? 0 : place - end;
      outside = greater(outside, greater(below, above) * cell_share[axis] * width[axis]);
      index[axis] = static_cast<std::uint32_t>(
          place > begin ? lesser(place * fine, std::ceil(end * fine) - 1) : begin * fine);
    }
    const Vec3d f = in_box(u);
    for (int axis = 0; sheared && axis < 3; ++axis)
      if (per_box_width[axis] > 0)
        outside = greater(outside, greater(-f[axis], f[axis] - 1) / per_box_width[axis]);
    return {{index[0], index[1], index[2]}, outside};
  }

  [[nodiscard]] GPUCOORD_INLINE std::uint64_t sort_key(const Vec3<std::uint32_t> &fine) const
  {
    return hilbert_index(fine, axis_bits);
  }

  [[nodiscard]] GPUCOORD_INLINE SlotRange slots(const Vec3<int> &cell) const
  {
    const Word id = cell_id(cell);
    for (int entry = first_entry(cell);; entry = (entry + 1) & (entries - 1)) {
      const Cell found = table[entry];
      if (found.id == id || found.id == 0) return found.slots;
    }
  }

  [[nodiscard]] GPUCOORD_INLINE SlotRange &insert(const Vec3<int> &cell) const
  {
    const Word id = cell_id(cell);
    for (int entry = first_entry(cell);; entry = (entry + 1) & (entries - 1)) {
      const Word old = atomic_claim(&table[entry].id, id);
      if (old == id || old == 0) return table[entry].slots;
    }
  }

private:
  void cover_tilted_box(const Box &box);

  static GPUCOORD_INLINE Vec3d along(const Vec3d (&rows)[3], const Vec3d &p)
  {
    const auto dot = [&](const Vec3d &n) {
      return std::fma(n.x, p.x, std::fma(n.y, p.y, n.z * p.z));
    };
    return {dot(rows[0]), dot(rows[1]), dot(rows[2])};
  }

  static GPUCOORD_INLINE Word cell_id(const Vec3<int> &cell)
  {
    const auto folded = [](int index) { return static_cast<Word>(index & (fold - 1)); };
    return 1 + (folded(cell.x) | folded(cell.y) << fold_bits | folded(cell.z) << 2 * fold_bits);
  }

  [[nodiscard]] GPUCOORD_INLINE int first_entry(const Vec3<int> &cell) const
  {
    if (!hashed) return (cell.z * count[1] + cell.y) * count[0] + cell.x;
    // Fibonacci hashing.
    return static_cast<int>(cell_id(cell) * 0x9E3779B97F4A7C15U >> 33U) & (entries - 1);
  }
};

} // namespace gpucoord
