// Joins the pieces of clusters that lie on several ranks. A rank hears only of the pieces that
// touch its own, and of a fair share of the clusters' sizes.
#pragma once

#include "core/communicator.h"
#include "device/atomics.h"

#include <vector>

namespace gpucoord {

// A site's label orders it among all sites, in the same way on any number of ranks.
constexpr int label_bits = 36;

// Of a cluster or a piece of one, which is known by its lowest label.
struct ClusterTally {
  Word size;
  Word first;

  // Larger for a larger cluster, and different for each. Zero if there is none.
  [[nodiscard]] GPUCOORD_INLINE Word standing() const
  {
    return size == 0 ? 0 : size << label_bits | first;
  }
};

// Between a piece of this rank and one of another, as messages carry it.
struct PieceLink {
  double rank;
  double own;
  double other;
};

// Finds the cluster that comes at this place by size, from 1, and gives its tally to its pieces.
// The other pieces get their clusters' labels. Returns its standing. Collective.
Word join_pieces(std::vector<PieceLink> links, int place, std::vector<ClusterTally> &pieces,
                 Communicator &ranks);

} // namespace gpucoord
