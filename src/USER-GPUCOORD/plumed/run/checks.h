// PLUMED inputs that would give a wrong answer, or a riddle of an error.
#pragma once

#include "plumed/run/kernel.h"
#include "plumed/translate/input.h"

namespace gpucoord {

// Throws on the slips that would otherwise be reported as something else.
void refuse_typos(const PlumedInput &input);

// Throws if an action needs the derivatives of our variables by atom, which PLUMED never sees.
void refuse_atomic_derivatives(const PlumedInput &input);

// Throws if the input uses an optional module that this kernel was built without.
void require_modules(const PlumedInput &input, const PlumedInstance &plumed);

// Throws if the log, or a file of rows, hills or grids, can't be made. PLUMED would fail only when
// it writes, without the file's name, and on the first rank alone, for which the others wait for
// ever.
void require_output_folders(const PlumedInput &input, const std::string &log,
                            const std::string &suffix);

// The title of a CLUSTER_NATOMS, or of an EXTRACV of one of these computes, that a bias takes, even
// through other actions. Empty if there is none.
std::string find_biased_count(const PlumedInput &input, const std::set<std::string> &computes);

// The first action that shifts or turns PLUMED's copy of the atoms, or empty.
std::string action_that_moves_atoms(const PlumedInput &input);

} // namespace gpucoord
