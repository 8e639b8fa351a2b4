// Image flags are often missing or stale, and a centre that follows them then lies in the wrong
// place.
#pragma once

#include "core/communicator.h"
#include "lammps/placement.h"

namespace gpucoord {

// Under 'whole auto', has a chain join each centre that the flags split, and raises an error where
// that wouldn't help. Other such centres get a warning, if `warns`. Collective.
void mend_split_centres(LAMMPS_NS::LAMMPS *lmp, const Handles &handles, Communicator &ranks,
                        bool warns);

} // namespace gpucoord
