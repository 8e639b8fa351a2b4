// A plugin reads LAMMPS's objects where its headers say that their members are. Those headers may
// be of another build, so this compares them with the running LAMMPS, and follows no doubtful
// pointer.
#pragma once

#include <string>

namespace LAMMPS_NS {
class LAMMPS;
}

namespace gpucoord {

// The first that is found, or empty.
std::string class_with_other_layout(LAMMPS_NS::LAMMPS *lmp);

} // namespace gpucoord
