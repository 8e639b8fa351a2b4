// Which values of a PLUMED input feel a force.
#pragma once

#include "plumed/read/action.h"

#include <functional>

namespace gpucoord {

// Whether it is one of PLUMED's own actions that add an energy.
bool is_bias(const PlumedAction &action);

// Whether it is one of PLUMED's own actions that take values and add no energy.
bool only_reads_values(const PlumedAction &action);

// Whether any of them can add an energy, as a plugin's action may.
bool may_bias(const std::vector<PlumedAction> &actions);

// The first of the wanted actions that a bias takes, even through others. Null if there is none.
const PlumedAction *first_biased(const std::vector<PlumedAction> &actions,
                                 const std::function<bool(const PlumedAction &)> &is_wanted);

} // namespace gpucoord
