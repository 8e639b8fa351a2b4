// The order of sites: along a Hilbert curve through LAMMPS's bins, each split into finer cells.
//
// The order decides only how tight clusters are. The search goes by true positions, so stale or
// missing bins can cost time but never a pair.
#pragma once

#include "core/frame.h"

#include <cstdint>

namespace gpucoord {

// The place of a cell on the curve through a cube with 2^bits cells a side. Consecutive places
// share a face.
GPUCOORD_INLINE std::uint64_t hilbert_index(Vec3<std::uint32_t> cell, int bits)
{
  std::uint64_t index = 0;
  std::uint32_t parity = 0;
  for (int level = bits - 1; level >= 0; --level) {
    const std::uint32_t x = cell.x >> level & 1U;
    const std::uint32_t y = cell.y >> level & 1U;
    const std::uint32_t z = cell.z >> level & 1U;
    // The octants are visited in Gray-code order.
    const std::uint32_t first = parity ^ x;
    const std::uint32_t second = first ^ y;
    parity = second ^ z;
    index = index << 3U | first << 2U | second << 1U | parity;

    // Turn the octant so that its own curve starts where the last one ended: for each axis,
    // mirror x if its bit is set, else swap it with x.
    cell.x ^= 0U - x;
    const std::uint32_t swap_y = (cell.x ^ cell.y) & (y - 1);
    cell.x ^= swap_y | (0U - y);
    cell.y ^= swap_y;
    const std::uint32_t swap_z = (cell.x ^ cell.z) & (z - 1);
    cell.x ^= swap_z | (0U - z);
    cell.z ^= swap_z;
  }
  return index;
}

class SortGrid {
public:
  // Without usable bins, the grid makes its own. Positions are relative to box.origin().
  SortGrid(const Box &box, const Bins &bins, double reach)
      : bins_(bins), lo_(box.bounding_lo() - box.origin())
  {
    constexpr int max_bits = 21;
    const Vec3d size = box.bounding_size();
    const auto own = [&](int axis) {
      return static_cast<int>(lesser(std::ceil(size[axis] / reach), double{1 << (max_bits - 3)}));
    };
    if (!bins.usable()) bins_.count = {own(0), own(1), own(2)};
    const Vec3<int> &count = bins_.count;
    // Cells of a fifth of the cutoff give clusters within 2% of the tightest.
    const double bin_size = greater(size.x / count.x, size.y / count.y);
    while (1 << bits_ < greater(count.x, greater(count.y, count.z)) && bits_ < max_bits) ++bits_;
    for (; bin_size > 0.2 * reach * split_ && bits_ < max_bits; split_ *= 2) ++bits_;
    cells_per_length_ = Vec3d{count.x / size.x, count.y / size.y, count.z / size.z} * split_;
  }

  [[nodiscard]] GPUCOORD_INLINE int key_bits() const { return 3 * bits_; }

  // `atom` is negative for a site that LAMMPS has not binned here.
  [[nodiscard]] GPUCOORD_INLINE std::uint64_t key(const Vec3d &position, int atom) const
  {
    const Vec3d scaled = (position - lo_) * cells_per_length_;
    Vec3<int> cell{inside(scaled.x, bins_.count.x), inside(scaled.y, bins_.count.y),
                   inside(scaled.z, bins_.count.z)};
    if (atom >= 0 && atom < bins_.known_atoms) {
      const int index = bins_.of_atom[atom];
      const Vec3<int> &local = bins_.local_count;
      const Vec3<int> bin{index % local.x, index / local.x % local.y, index / local.x / local.y};
      cell = {in_bin(cell.x, bin.x, 0), in_bin(cell.y, bin.y, 1), in_bin(cell.z, bin.z, 2)};
    }
    return hilbert_index(as<std::uint32_t>(cell), bits_);
  }

private:
  [[nodiscard]] GPUCOORD_INLINE int inside(double scaled, int bin_count) const
  {
    return scaled > 0
               ? static_cast<int>(lesser(scaled, bin_count * static_cast<double>(split_) - 1))
               : 0;
  }

  // An atom belongs to its bin until it is more than a cell outside.
  [[nodiscard]] GPUCOORD_INLINE int in_bin(int cell, int local_bin, int axis) const
  {
    const std::int64_t first = (std::int64_t{local_bin} + bins_.local_first[axis]) * split_;
    const std::int64_t clamped = lesser(greater<std::int64_t>(cell, first), first + split_ - 1);
    const bool in_box = first >= 0 && first < std::int64_t{bins_.count[axis]} * split_;
    return in_box && clamped - cell <= 1 && cell - clamped <= 1 ? static_cast<int>(clamped) : cell;
  }

  Bins bins_;
  Vec3d lo_;
  Vec3d cells_per_length_{};
  int split_ = 1; // Cells along a bin's side.
  int bits_ = 0;
};

} // namespace gpucoord
