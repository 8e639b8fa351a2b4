#pragma once

#include "core/communicator.h"

#include "lammps.h"

namespace gpucoord {

// A number that changes if any atom is moved, but not if atoms are sorted, wrapped into the box or
// handed to other ranks. It reads the host's copy of all atoms. Collective.
double fingerprint_atoms(LAMMPS_NS::LAMMPS *lmp, Communicator &ranks);

} // namespace gpucoord
