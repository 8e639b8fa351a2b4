// The cells into which a site set is sorted, and the stencil through which neighbours are found.
//
// The cells are LAMMPS's neighbour bins, split or merged by a power of two to suit the cutoff.
// Without usable bins they are our own, and follow the box's edges at any tilt. Sites are ordered
// along a Hilbert curve through still finer cells, so each cell's sites are consecutive, and any 8
// consecutive sites are close together.
#pragma once

#include "core/atomics.h"
#include "core/frame.h"
#include "neighbor/hilbert.h"

namespace gpucoord {

struct SlotRange {
  int begin;
  int end;
};

struct alignas(16) Cell {
  Word id; // Zero in an unused entry.
  SlotRange slots;
};

struct CellGrid {
  // Cells that are this many apart share an entry, so that a box of any size fits a 64-bit key.
  static constexpr int fold_bits = 18;
  static constexpr int fold = 1 << fold_bits;

  // An atom stays in the bin that LAMMPS gave it until it is this far outside, in cells.
  static constexpr double tolerance = 0.02;

  Vec3d corner{};
  Vec3d normal[3]{}; // Gives a coordinate that runs from 0 to 1 across the box.
  double width[3]{};
  double scale[3]{};     // Cells across the box. The last one may be a part.
  double per_width[3]{}; // The inverses of those two.
  double cell_share[3]{};
  int count[3]{};
  bool periodic[3]{};
  bool orthogonal = false;
  double bins_per_cell = 0; // Zero for cells of our own.
  int fine_bits = 0;        // Of the finer cells, along one axis of a cell.
  int axis_bits = 0;        // Of all finer cells along an axis.
  bool hashed = false;      // Most cells are empty, so only the others have entries.
  int entries = 0;
  Cell *table = nullptr; // Null if the set isn't sorted.

  CellGrid() = default;

  // For `sites` on this rank, of `total_sites` in the box.
  CellGrid(const Box &box, const Bins &bins, double cutoff, int sites, double total_sites);

  // Two stages must agree on a site's cell to the last bit, so these three leave the compiler no
  // choice of what to fuse.
  [[nodiscard]] GPUCOORD_INLINE Vec3d fractional(const Vec3d &position) const
  {
    const Vec3d p = position - corner;
    const auto along = [&](const Vec3d &n) {
      return std::fma(n.x, p.x, std::fma(n.y, p.y, n.z * p.z));
    };
    return {along(normal[0]), along(normal[1]), along(normal[2])};
  }

  [[nodiscard]] GPUCOORD_INLINE Vec3d wrap(Vec3d p, const Lattice &lattice) const
  {
    const Vec3d u = fractional(p);
    GPUCOORD_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      const Vec3d &v = lattice.vector[axis];
      const double back = -std::floor(u[axis]);
      p = {std::fma(v.x, back, p.x), std::fma(v.y, back, p.y), std::fma(v.z, back, p.z)};
    }
    return p;
  }

  // The finer cell of a position in the box. `atom` is negative if LAMMPS has not binned the site.
  [[nodiscard]] GPUCOORD_INLINE Vec3<std::uint32_t> fine_cell(const Vec3d &position,
                                                              const Bins &bins, int atom) const
  {
    const Vec3d u = fractional(position);
    const bool binned = bins_per_cell != 0 && atom >= 0 && atom < bins.known_atoms;
    int index = binned ? bins.of_atom[atom] : 0;
    std::uint32_t fine[3];
    GPUCOORD_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      double place = std::fma(u[axis], scale[axis], 0.0);
      if (binned) {
        const int local = bins.local_count[axis];
        const double lo = (index % local + bins.local_first[axis]) / bins_per_cell;
        const double in_bin = lesser(greater(place, lo), lo + (1 - 1e-9) / bins_per_cell);
        if (std::abs(in_bin - place) < tolerance) place = in_bin;
        index /= local;
      }
      const double last = static_cast<double>(count[axis]) * (1 << fine_bits) - 1;
      place *= 1 << fine_bits;
      fine[axis] = static_cast<std::uint32_t>(place > 0 ? lesser(place, last) : 0);
    }
    return {fine[0], fine[1], fine[2]};
  }

  [[nodiscard]] GPUCOORD_INLINE std::uint64_t sort_key(const Vec3<std::uint32_t> &fine) const
  {
    return hilbert_index(fine, axis_bits);
  }

  [[nodiscard]] GPUCOORD_INLINE SlotRange slots(const Vec3<int> &cell) const
  {
    const Word id = id_of(cell);
    for (int entry = first_entry(cell);; entry = (entry + 1) & (entries - 1)) {
      const Cell found = table[entry];
      if (found.id == id || found.id == 0) return found.slots;
    }
  }

  [[nodiscard]] GPUCOORD_INLINE SlotRange &insert(const Vec3<int> &cell) const
  {
    const Word id = id_of(cell);
    for (int entry = first_entry(cell);; entry = (entry + 1) & (entries - 1)) {
      const Word old = atomic_claim(&table[entry].id, id);
      if (old == id || old == 0) return table[entry].slots;
    }
  }

private:
  static GPUCOORD_INLINE Word id_of(const Vec3<int> &cell)
  {
    const auto folded = [](int index) { return static_cast<Word>(index & (fold - 1)); };
    return 1 + (folded(cell.x) | folded(cell.y) << fold_bits | folded(cell.z) << 2 * fold_bits);
  }

  [[nodiscard]] GPUCOORD_INLINE int first_entry(const Vec3<int> &cell) const
  {
    if (!hashed) return (cell.z * count[1] + cell.y) * count[0] + cell.x;
    // Fibonacci hashing.
    return static_cast<int>(id_of(cell) * 0x9E3779B97F4A7C15U >> 33U) & (entries - 1);
  }
};

struct StencilCell {
  SlotRange slots; // Empty for a corner that is out of range.
  int image;
};

// The cells within a radius of a block, which is given in fractional coordinates.
class Stencil {
public:
  // With `images`, a cell comes once for each of its near images. Otherwise it comes at most once.
  GPUCOORD_INLINE Stencil(const CellGrid &grid, const Vec3d &lo, const Vec3d &hi, double radius,
                          bool images)
      : grid_(grid), radius2_(radius * radius)
  {
    GPUCOORD_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      const double turns = grid.periodic[axis] && !images ? std::floor(lo[axis]) : 0;
      const double slack = 1.001 * CellGrid::tolerance * grid.cell_share[axis];
      lo_[axis] = lo[axis] - turns - slack;
      hi_[axis] = hi[axis] - turns + slack;
      const double span = radius * grid.per_width[axis];
      first_[axis] = unwrapped_cell(axis, lo_[axis] - span);
      count_[axis] = unwrapped_cell(axis, hi_[axis] + span) - first_[axis] + 1;
      if (!images && grid.periodic[axis] && count_[axis] > grid.count[axis]) {
        first_[axis] = 0;
        count_[axis] = grid.count[axis];
        lo_[axis] = 0;
        hi_[axis] = 1;
      }
    }
    per_row_ = Lanes<float>::reciprocal(static_cast<float>(count_[0]));
    per_layer_ = Lanes<float>::reciprocal(static_cast<float>(count_[1]));
  }

  // In double, since a wide stencil in a vast box overflows any integer.
  [[nodiscard]] GPUCOORD_INLINE double size() const
  {
    return static_cast<double>(count_[0]) * count_[1] * count_[2];
  }

  // Whether it is quicker, or the only safe way, to meet all `sites` without their cells.
  [[nodiscard]] GPUCOORD_INLINE bool is_futile(int sites) const
  {
    return size() > lesser(sites, CellGrid::fold);
  }

  [[nodiscard]] GPUCOORD_INLINE StencilCell operator[](int k) const
  {
    // Exact for a stencil that isn't futile, and far quicker than dividing integers.
    const auto row = static_cast<int>((static_cast<float>(k) + 0.5F) * per_row_);
    const auto layer = static_cast<int>((static_cast<float>(row) + 0.5F) * per_layer_);
    const int step[3] = {k - row * count_[0], row - layer * count_[1], layer};
    const Along along[3] = {at(0, step[0]), at(1, step[1]), at(2, step[2])};
    const int image = along[0].image + 3 * along[1].image + 9 * along[2].image;
    if (joined(joined(along[2].gap2, along[1].gap2), along[0].gap2) > radius2_)
      return {{0, 0}, image};
    return {grid_.slots({along[0].cell, along[1].cell, along[2].cell}), image};
  }

  // Calls use() with each cell that has sites, in the same order, and more quickly.
  template <class Use> GPUCOORD_INLINE void for_each(const Use &use) const
  {
    for (int k = 0; k < count_[2]; ++k) {
      const Along z = at(2, k);
      for (int j = 0; j < count_[1]; ++j) {
        const Along y = at(1, j);
        const double gap2 = joined(z.gap2, y.gap2);
        for (int i = 0; i < count_[0] && gap2 <= radius2_; ++i) {
          const Along x = at(0, i);
          if (joined(gap2, x.gap2) > radius2_) continue;
          const SlotRange slots = grid_.slots({x.cell, y.cell, z.cell});
          if (slots.begin < slots.end) use(StencilCell{slots, x.image + 3 * y.image + 9 * z.image});
        }
      }
    }
  }

private:
  struct Along {
    int cell;
    int image;
    double gap2;
  };

  [[nodiscard]] GPUCOORD_INLINE Along at(int axis, int step) const
  {
    const int count = grid_.count[axis];
    const int unwrapped = first_[axis] + step;
    const int turns = unwrapped < 0 ? -1 : unwrapped >= count ? 1 : 0;
    const int cell = unwrapped - turns * count;

    // The outer cells of an open direction reach to infinity.
    const bool open = !grid_.periodic[axis];
    const double start = turns + cell * grid_.cell_share[axis];
    const double ahead = open && cell == 0 ? 0 : start - hi_[axis];
    const double behind =
        open && cell == count - 1 ? 0 : lo_[axis] - start - grid_.cell_share[axis];
    const double gap = greater(greater(ahead, behind), 0.0) * grid_.width[axis];
    return {cell, turns < 0 ? 2 : turns, gap * gap};
  }

  [[nodiscard]] GPUCOORD_INLINE double joined(double a, double b) const
  {
    return grid_.orthogonal ? a + b : greater(a, b);
  }

  // Counts on into the next image on either side, and no further.
  [[nodiscard]] GPUCOORD_INLINE int unwrapped_cell(int axis, double u) const
  {
    const int count = grid_.count[axis];
    const int turns = !grid_.periodic[axis] ? 0 : u < 0 ? -1 : u >= 1 ? 1 : 0;
    const double place = (u - turns) * grid_.scale[axis];
    return turns * count + static_cast<int>(place > 0 ? lesser(place, count - 1.0) : 0);
  }

  const CellGrid &grid_;
  double radius2_;
  double lo_[3]{}, hi_[3]{};
  int first_[3]{}, count_[3]{};
  float per_row_ = 0, per_layer_ = 0;
};

} // namespace gpucoord
