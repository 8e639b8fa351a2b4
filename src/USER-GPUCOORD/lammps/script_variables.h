#pragma once

#include <string>

namespace LAMMPS_NS {
class LAMMPS;
}

namespace gpucoord {

// Fills in ${x} and $(x), which LAMMPS has not seen, or which quotes have kept from it. Collective.
std::string substitute_variables(const LAMMPS_NS::LAMMPS *lmp, const std::string &word);

} // namespace gpucoord
