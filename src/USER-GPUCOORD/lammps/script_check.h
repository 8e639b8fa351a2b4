// Says what a script's PLUMED and Colvars files would have taken over. It follows only those
// commands that make the atoms and define the biases, so it takes no step and writes no file.
#pragma once

#include <string>

namespace LAMMPS_NS {
class LAMMPS;
}

namespace gpucoord {

// Collective.
void check_script(LAMMPS_NS::LAMMPS *lmp, const std::string &file);

} // namespace gpucoord
