// Joins the pieces of clusters that lie on several ranks. A piece is known by its lowest label.
#pragma once

#include "colvar/order/cluster_kernels.h"
#include "core/communicator.h"

#include <vector>

namespace gpucoord {

// Two pieces with a link between them, as messages carry them.
struct PieceLink {
  double first[2];
  double size[2];
};

// Gives each piece the tally of its whole cluster.
void merge_pieces(std::vector<PieceLink> links, std::vector<ClusterTally> &tallies,
                  Communicator &ranks);

// That of the cluster of this rank in size, or zero if there are fewer.
Word standing_of_rank(int rank, const std::vector<ClusterTally> &tallies, Communicator &ranks);

} // namespace gpucoord
