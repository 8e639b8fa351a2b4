// Splits a PLUMED input into actions, by PLUMED's rules for comments, braces, "..." and INCLUDE.
#pragma once

#include "plumed/read/action.h"

namespace gpucoord {

struct PlumedText {
  // Those of an included file take the place of the INCLUDE.
  std::vector<PlumedAction> actions;
  bool as_written = true; // Whether PLUMED can be given the file itself.
};

// Like PLUMED, prefers name.SUFFIX.dat to name.dat; `suffix` includes its dot.
PlumedText read_plumed_text(const std::string &file, const std::string &suffix);

// The name that PLUMED gives a file in a partition.
std::string with_suffix(std::string file, const std::string &suffix);

// Does nothing, but counts when PLUMED numbers the actions that have no label.
PlumedAction placeholder_action();

} // namespace gpucoord
