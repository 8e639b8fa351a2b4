#pragma once

#include "core/communicator.h"
#include "plumed/run/bias.h"

#include "lammps.h"

namespace gpucoord {

// ".N" in partition N of several, else empty.
std::string partition_suffix(const LAMMPS_NS::LAMMPS *lmp);

// Collective. It leaves the atoms up to date on the host.
void require_numbered_atoms(LAMMPS_NS::LAMMPS *lmp);

MdUnits describe_units(LAMMPS_NS::LAMMPS *lmp);

// Units, time step and, if asked, every atom's mass and charge. Collective.
MdSystem describe_system(LAMMPS_NS::LAMMPS *lmp, bool with_atoms, Communicator &ranks);

} // namespace gpucoord
