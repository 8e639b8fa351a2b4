// What moves the atoms in the present run.
#pragma once

#include "lammps.h"

namespace gpucoord {

bool is_rerun(const LAMMPS_NS::LAMMPS *lmp);

// Whether it has steps of molecular dynamics.
bool integrates_forces(const LAMMPS_NS::LAMMPS *lmp);

// Whether a fix accepts moves by their energy.
bool has_monte_carlo(const LAMMPS_NS::LAMMPS *lmp);

} // namespace gpucoord
