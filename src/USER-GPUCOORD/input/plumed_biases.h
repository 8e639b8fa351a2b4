// Which values of a PLUMED input feel a force.
#pragma once

#include "input/plumed_action.h"

namespace gpucoord {

// Whether it is one of PLUMED's own actions that add an energy.
bool is_bias(const PlumedAction &action);

// The first such action that takes the value of an action with this name, even through others.
// Null if there is none.
const PlumedAction *bias_on(const std::vector<PlumedAction> &actions, const std::string &name);

} // namespace gpucoord
