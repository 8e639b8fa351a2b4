// Most of PLUMED's outputs get the partition's number, go on after a restart, and are written by
// the first rank alone. This is about those that aren't.
#pragma once

#include "plumed/translate/input.h"

namespace gpucoord {

// Whether PLUMED takes the action's FILE as it is, and backs it up even when it restarts.
bool ignores_suffix_and_restart(const PlumedAction &action);

// Else all partitions would write to one such file.
void add_ignored_suffix(PlumedInput &input, const std::string &suffix);

// How an instance on a second rank would spoil the outputs or the `log`, or empty.
std::string harm_of_ranks(const PlumedInput &input, const std::string &log);

} // namespace gpucoord
