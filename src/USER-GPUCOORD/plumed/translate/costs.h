// Which actions may cost far more than their atoms' number, whether or not we can compute them.
#pragma once

#include "plumed/read/action.h"

#include <set>
#include <vector>

namespace gpucoord {

// For an action that has no translator: why we think it costly, or empty if we don't. `groups` has
// the labels of the input's GROUPs.
std::string sign_of_cost(const PlumedAction &action, const std::set<std::string> &groups);

// Whether PLUMED is likely to spend long on something that it can share among ranks.
bool has_work_for_ranks(const std::vector<PlumedAction> &actions);

} // namespace gpucoord
