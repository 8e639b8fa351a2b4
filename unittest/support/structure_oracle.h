// The reference's pair entropies and torsions, by the manual's formulas.
#pragma once

#include "support/oracle_parts.h"

namespace oracle {

struct Pair {
  Real distance;
  Real cosine; // Between the two axes, if there are any.
};

// How far a pair may be apart and still count.
Real reach_of_entropy(const Definition &d);

// Of the g(r) that these pairs give round so many sites.
Real pair_entropy(const Definition &d, const std::vector<Pair> &pairs, Real sites, Real density);

// The sum of the definition's kernels for two axes at the ends of a bond.
Real torsion_match(const Definition &d, const std::array<Real, 3> &first,
                   const std::array<Real, 3> &bond, const std::array<Real, 3> &second);

} // namespace oracle
