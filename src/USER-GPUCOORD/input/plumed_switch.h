// PLUMED's switching functions as ours. Each is compared with PLUMED's own before it is returned.
#pragma once

#include "core/switching.h"
#include "input/plumed_keywords.h"

namespace gpucoord {

// From the words within a SWITCH={...}. `unit` is one unit of its argument, in ours.
Switch translate_switch(const std::string &definition, double unit, PlumedOracle &oracle);

// From an action's SWITCH, or else its R_0, D_0, NN and MM, which imply a D_MAX unless one is
// given.
Switch translate_action_switch(PlumedKeywords &in, PlumedOracle &oracle,
                               std::optional<double> d_max = {});

double switch_value(const Switch &function, double r);

} // namespace gpucoord
