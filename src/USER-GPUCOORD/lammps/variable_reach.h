#pragma once

#include "lammps.h"

#include <string>

namespace gpucoord {

// False only if an equal-style variable is sure to depend on nothing but time, the box and
// constants. Any other needs current atoms on the host, which LAMMPS doesn't see to.
bool may_read_atoms(LAMMPS_NS::LAMMPS *lmp, const std::string &variable);

} // namespace gpucoord
