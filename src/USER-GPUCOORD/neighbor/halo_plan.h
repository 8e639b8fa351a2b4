// Which of its sites a rank sends to which others.
//
// Tiles don't use LAMMPS's ghosts: they can be stale, outrun or missing, and widening
// them would slow every other style. A rank gets one copy of each foreign site that is near its
// own in any periodic image, and the tiles supply the image.
#pragma once

#include "core/box.h"
#include "core/communicator.h"
#include "core/site.h"

#include <vector>

namespace gpucoord {

// Where a rank's sites are: an interval along each of the three directions of the box.
struct Extent {
  double middle[3];
  double half_width[3]; // Negative without sites.
};

struct HaloPlan {
  std::vector<int> sent; // Indices of sites, grouped by the receiving rank.
  std::vector<int> sent_counts;
  std::vector<int> received_counts;
  int received = 0;
};

// Of the sites of all sets, for every rank.
std::vector<Extent> share_regions(const std::vector<std::vector<Site>> &sets,
                                  const Lattice &lattice, Communicator &ranks);

void plan_halo(const std::vector<Site> &sites, const std::vector<Extent> &regions,
               const Lattice &lattice, double radius, Communicator &ranks, HaloPlan &plan);

} // namespace gpucoord
