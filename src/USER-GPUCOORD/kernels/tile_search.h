// Finds a row cluster's outer list: the column clusters that have a site in range, through the
// stencil of cells round it.
#pragma once

#include "kernels/site_tables.h"

namespace gpucoord {

// A bit for each row of the cluster that exists and is this rank's.
GPUCOORD_INLINE unsigned own_rows(const SiteTables &tables, const SetView &rows, int cluster)
{
  const int first = cluster * cluster_size;
  const int count = lesser(cluster_size, rows.count - first);
  if (rows.members == rows.count) return (1U << count) - 1;
  unsigned own = 0;
  for (int row = 0; row < count; ++row)
    own |= (tables.bodies.is_own(rows.body[first + row]) ? 1U : 0U) << row;
  return own;
}

GPUCOORD_INLINE unsigned lowest_bit(unsigned bits) { return bits & (0 - bits); }

// Calls use(rows, stencil) until the stencils have covered all `own` rows. Their places are in the
// grid's coordinates.
template <class Use>
GPUCOORD_INLINE void for_each_stencil(const CellGrid &grid, const Vec3d *place, unsigned own,
                                      double radius, const Use &use)
{
  bool scattered = false;
  GPUCOORD_ROLLED
  for (unsigned left = own; left != 0;) {
    const unsigned rows = scattered ? lowest_bit(left) : left;
    Vec3d lo{HUGE_VAL, HUGE_VAL, HUGE_VAL};
    Vec3d hi = lo * -1.0;
    GPUCOORD_ROLLED
    for (int row = 0; row < cluster_size; ++row) {
      if ((rows >> row & 1U) == 0) continue;
      const Vec3d u = place[row];
      lo = {lesser(lo.x, u.x), lesser(lo.y, u.y), lesser(lo.z, u.z)};
      hi = {greater(hi.x, u.x), greater(hi.y, u.y), greater(hi.z, u.z)};
    }
    // The block round a scattered cluster holds mostly strangers, so its rows go one by one.
    double block = 1;
    double alone = cluster_size;
    GPUCOORD_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      const double reach = 2 * radius * grid.per_width[axis] + grid.cell_share[axis];
      block *= reach + hi[axis] - lo[axis];
      alone *= reach;
    }
    if (!scattered && block > alone) {
      scattered = true;
      continue;
    }
    use(rows, Stencil(grid, lo, hi, radius, true));
    left &= ~rows;
  }
}

} // namespace gpucoord
