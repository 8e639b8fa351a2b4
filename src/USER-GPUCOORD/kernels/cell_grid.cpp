#include "kernels/cell_grid.h"

#include <algorithm>

namespace gpucoord {

void CellGrid::cover_tilted_box(const Box &box)
{
  const Vec3d size = box.bounding_size();
  const Vec3d per_size{1 / size.x, 1 / size.y, 1 / size.z};
  Vec3d overhang{};
  for (const Vec3d &edge : box.edge)
    overhang += {std::max(-edge.x, 0.0), std::max(-edge.y, 0.0), std::max(-edge.z, 0.0)};
  corner -= overhang;
  box_corner = overhang * per_size;
  sheared = orthogonal = true;
  for (int axis = 0; axis < 3; ++axis) {
    if (box.periodic[axis]) {
      box_normal[axis] = normal[axis] * size;
      period[axis] = box.edge[axis] * per_size;
      per_box_width[axis] = norm(normal[axis]);
    }
    normal[axis] = unit_vector(axis) * per_size;
  }
}

CellGrid::CellGrid(const Box &box, const Bins &bins, double cutoff, int sites, double total_sites)
    : corner(box.lo - box.origin()),
      orthogonal(box.edge[1].x == 0 && box.edge[2].x == 0 && box.edge[2].y == 0)
{
  invert(box.edge, normal);

  // A cell of a dozen sites repays its look-up, and a larger one mostly adds sites out of range.
  const double volume = box.edge[0].x * box.edge[1].y * box.edge[2].z;
  const double size = std::clamp(std::cbrt(12 * volume / total_sites), 0.5 * cutoff, 1.3 * cutoff);

  // A third of a cell doubles a stencil's cells at worst. With more than a tenth of the box, a pair
  // could be two images apart.
  most_slack = size / 3;
  for (int axis = 0; axis < 3; ++axis)
    if (box.periodic[axis]) most_slack = std::min(most_slack, 0.1 / norm(normal[axis]));

  double bins_per_cell = 0;
  if (bins.count.x > 0) {
    double smallest = HUGE_VAL;
    for (int axis = 0; axis < 3; ++axis)
      if (bins.count[axis] > 1 || axis == 0)
        smallest = std::min(smallest, box.bounding_size()[axis] / bins.count[axis]);
    const double doublings = std::min(std::round(std::log2(size / smallest)), 30.0);
    bins_per_cell = std::exp2(doublings);
    from_bins = std::max({bins.count.x, bins.count.y, bins.count.z}) <= fold * bins_per_cell;
    if (from_bins) {
      merged_bits = static_cast<int>(std::max(doublings, 0.0));
      split_cells = static_cast<int>(std::max(1 / bins_per_cell, 1.0));
      if (!orthogonal) cover_tilted_box(box);
    }
  }

  double cells = 1;
  double largest = 0;
  for (int axis = 0; axis < 3; ++axis) {
    width[axis] = 1 / norm(normal[axis]);
    periodic[axis] = box.periodic[axis] && !sheared;
    double own = std::clamp(std::floor(width[axis] / size), 1.0, double{1 << 27});
    // Cells on the two sides of a boundary must not fold onto each other.
    if (own > fold) own = fold * std::floor(own / fold);
    scale[axis] = from_bins ? bins.count[axis] / bins_per_cell : own;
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

  // A hash table has two entries for each site, so a full one is no larger until then.
  hashed = cells > 2.0 * sites + 512 || longest > fold;
  entries = hashed ? 2 : static_cast<int>(cells);
  while (hashed && entries < 2 * sites) entries *= 2;
}

} // namespace gpucoord
