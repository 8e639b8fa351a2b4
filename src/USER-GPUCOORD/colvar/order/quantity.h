// A *quantity* gives each of its sites a value and a weight, and perhaps a vector. It is made by
// one operation from earlier quantities of the same chain, which are given by their numbers.
#pragma once

#include "colvar/evaluators/cubic_harmonic.h"
#include "colvar/evaluators/environment.h"
#include "colvar/evaluators/local.h"
#include "colvar/evaluators/neighbor_count.h"
#include "colvar/reductions/reduction.h"
#include "neighbor/site_list.h"

#include <optional>
#include <variant>

namespace gpucoord {

using BondEvaluator = std::variant<NeighborCount, Harmonics<6>, Harmonics<highest_degree>,
                                   CubicHarmonic, Environment, Local>;

// Where a chain starts: a value and a weight of 1 on each site. No site may come twice.
struct PlainSites {
  SiteList sites;
  bool exclude_molecules = false;
};

// Neighbours that count alike.
struct Shell {
  int neighbors;
  BondEvaluator evaluator;
  std::vector<double> table;
};

// Sums over the bonds to neighbours, which count by their weights. The sites keep their own. All
// shells add to the same sums.
struct BondSum {
  Switch function;
  std::vector<Shell> shells;
};

// Multiplies the weights by a smooth count of where each site is, from the origin's nearest image.
struct Region {
  SiteList origin;                               // One site.
  std::array<std::optional<Reduction>, 4> bound; // On x, y, z and the distance.
  bool outside = false;
};

// Multiplies the weights by a smooth count of another quantity's values, on the same sites.
struct Filter {
  int judge;
  Reduction bound; // lessthan, morethan or between.
};

// Keeps the sites of one connected cluster. Of two equal clusters, the larger is that whose first
// site comes later: in its list, or by ID in a group.
struct Cluster {
  double cutoff;             // Closer sites are joined, unless either is absent.
  int rank = 1;              // 1 for the largest.
  bool counts_sites = false; // Its sites then have a value and a weight of 1.

  // As in PLUMED: each absent site is a cluster, and a link whose ends' weights multiply to less
  // than least_weight is absent.
  bool absent_are_alone = false;
};

// Scales the vectors to a length of 1.
struct UnitVectors {};

// Each vector's component along the weighted sum of them all. Its slopes are right only for the sum
// or the mean, which is the length of the mean vector.
struct Alignment {};

// PLUMED's way with the weights of central sites: they become 1, unless the site is absent, and
// may multiply the values instead.
struct Presence {
  bool scales_values;
};

struct Quantity {
  int source = -1; // Gives the sites, and all that the operation leaves alone.
  std::variant<PlainSites, BondSum, Region, Filter, Cluster, UnitVectors, Alignment, Presence>
      operation;
};

} // namespace gpucoord
