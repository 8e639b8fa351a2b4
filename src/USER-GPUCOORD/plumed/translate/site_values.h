// An action's number for each of its sites, which later actions take by the action's label.
#pragma once

#include "graph/colvar.h"

#include <map>

namespace gpucoord {

struct SiteValues {
  // With `presence`, each weight is 0 or 1.
  enum class Weights : std::uint8_t { none, presence, smooth };

  std::string action; // Its name.
  Graph graph;
  Weights weights = Weights::none;
  bool may_be_negative = false;

  double link_cutoff = 0; // Of a contact matrix, and of its clusters.
  std::string problem;    // Why no action of ours can take these numbers.
};

using SiteValuesByLabel = std::map<std::string, SiteValues>;

} // namespace gpucoord
