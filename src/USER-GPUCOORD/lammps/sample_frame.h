#pragma once

#include "graph/spot_check.h"

#include "lammps.h"

namespace gpucoord {

// All atoms as they are now, on the first rank. The others get only the box. It is collective, and
// needs Communicator::guard.
Sample gather_sample(LAMMPS_NS::LAMMPS *lmp, Communicator &ranks);

} // namespace gpucoord
