#include "neighbor/cell_grid.h"

#include <algorithm>

namespace gpucoord {

CellGrid::CellGrid(const Box &box, const Bins &bins, double cutoff, int sites, double total_sites)
    : corner(box.lo - box.origin()),
      orthogonal(box.edge[1].x == 0 && box.edge[2].x == 0 && box.edge[2].y == 0)
{
  invert(box.edge, normal);
  for (int axis = 0; axis < 3; ++axis) {
    width[axis] = 1 / norm(normal[axis]);
    periodic[axis] = box.periodic[axis];
  }

  // A cell of a dozen sites repays its look-up, and a larger one mostly adds sites out of range.
  const double volume = box.edge[0].x * box.edge[1].y * box.edge[2].z;
  const double size = std::clamp(std::cbrt(12 * volume / total_sites), 0.5 * cutoff, 1.3 * cutoff);

  // LAMMPS's bins are Cartesian, so in a tilted box they don't repeat with the images.
  if (bins.usable() && orthogonal) {
    double smallest = HUGE_VAL;
    for (int axis = 0; axis < 3; ++axis)
      if (bins.count[axis] > 1 || axis == 0)
        smallest = std::min(smallest, width[axis] / bins.count[axis]);
    bins_per_cell = std::exp2(std::round(std::log2(size / smallest)));
    if (std::max({bins.count.x, bins.count.y, bins.count.z}) > fold * bins_per_cell)
      bins_per_cell = 0;
  }

  double cells = 1;
  double largest = 0;
  for (int axis = 0; axis < 3; ++axis) {
    double own = std::clamp(std::floor(width[axis] / size), 1.0, double{1 << 27});
    // Cells on the two sides of a boundary must not fold onto each other.
    if (own > fold) own = fold * std::floor(own / fold);
    scale[axis] = bins_per_cell != 0 ? bins.count[axis] / bins_per_cell : own;
    count[axis] = static_cast<int>(std::ceil(scale[axis]));
    cell_share[axis] = 1 / scale[axis];
    per_width[axis] = 1 / width[axis];
    cells *= count[axis];
    if (count[axis] > 1 || axis == 0) largest = std::max(largest, width[axis] / scale[axis]);
  }

  // Finer cells of a fifth of the cutoff give clusters within 2% of the tightest.
  while (fine_bits < 3 && largest > 0.2 * cutoff * (1 << fine_bits)) ++fine_bits;
  const int longest = std::max({count[0], count[1], count[2]});
  while (axis_bits < fold_bits && 1 << axis_bits < longest) ++axis_bits;
  axis_bits += fine_bits;

  hashed = cells > 2.0 * sites + 512 || longest > fold;
  entries = hashed ? 2 : static_cast<int>(cells);
  while (hashed && entries < 2 * sites) entries *= 2;
}

} // namespace gpucoord
