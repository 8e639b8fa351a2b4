// The takeover's check of itself: chooses what to compare with the loaded PLUMED, and on how many
// atoms, so that a plugin's copy, a new default or a misread keyword can't pass silently.
#pragma once

#include "bias/md_units.h"
#include "graph/spot_check.h"
#include "plumed/translate/takeover.h"

namespace gpucoord {

struct AuditedSystem {
  SimulatedSystem system;
  MdUnits units;
  std::string suffix; // Of the partition.
  Sample sample;
};

// A verdict for each of the `taken` that has values, or whose numbers are read by atom.
// `translated` has their inputs too.
Verdicts audit(const PlumedInput &input, const Translations &translated, const Translations &taken,
               AuditedSystem system);

} // namespace gpucoord
