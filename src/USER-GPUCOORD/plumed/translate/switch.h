// PLUMED's switching functions as ours. Each is compared with PLUMED's own before it is returned.
#pragma once

#include "core/switching.h"
#include "plumed/read/keywords.h"

namespace gpucoord {

// From the words within a SWITCH={...}. `unit` is one unit of its argument, in ours.
Switch translate_switch(const std::string &definition, double unit, PlumedOracle &oracle);

// The same for a function of a site's value, whose D_0 may be negative.
Switch translate_threshold(const std::string &definition, double unit, PlumedOracle &oracle);

// Throws if a threshold can't serve as a function of distance.
void require_starts_at_zero(const Switch &function);

// PLUMED's order parameters overlook a function's name that is written twice.
std::string plain_definition(const std::string &definition);

struct SwitchDefaults {
  double nn = 6;
  std::optional<double> d_max;
  bool is_of_length = true;
};

// From an action's SWITCH, or else its R_0, D_0, NN and MM, which imply a D_MAX unless one is
// given.
Switch translate_action_switch(PlumedKeywords &in, PlumedOracle &oracle,
                               const SwitchDefaults &defaults = {});

double switch_value(const Switch &function, double r);

} // namespace gpucoord
