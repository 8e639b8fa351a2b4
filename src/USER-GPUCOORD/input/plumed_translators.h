// One translator for each of PLUMED's actions that we can take over.
#pragma once

#include "colvar/colvar.h"
#include "input/plumed_sites.h"

namespace gpucoord {

// One of PLUMED's values, in its units: factor * (the sum of the terms) + offset.
struct TranslatedValue {
  std::string component; // Empty for the action's only value.
  std::vector<Colvar> terms;
  double factor = 1;
  double offset = 0;
};

struct Translation {
  std::vector<TranslatedValue> values;
  std::string remark; // For the log.

  [[nodiscard]] bool has_components() const { return !values.front().component.empty(); }
};

// Whether its cost grows with the number of pairs. We can't translate every such action.
bool is_neighbor_sum(const PlumedAction &action);

// Throws a Failure with the reason if we can't reproduce it.
Translation translate(const PlumedAction &action, PlumedSites &sites, PlumedOracle &oracle,
                      int replica);

} // namespace gpucoord
