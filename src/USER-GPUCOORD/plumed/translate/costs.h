// Which actions may cost far more than their atoms' number, whether or not we can compute them.
#pragma once

#include "plumed/read/action.h"

#include <set>

namespace gpucoord {

// For an action that has no translator: why we think it costly, or empty if we don't. `groups` has
// the labels of the input's GROUPs.
std::string sign_of_cost(const PlumedAction &action, const std::set<std::string> &groups);

} // namespace gpucoord
