// Set-ups in which the value would be right and the sampling wrong.
#pragma once

#include "lammps/colvar_handle.h"
#include "lammps/errors.h"

#include "fix.h"

namespace gpucoord {

// Throws if the run style hides steps from the fix.
void check_run_style(const LAMMPS_NS::LAMMPS *lmp);

// Throws if a path integral has been defined, as fix plumed does.
void refuse_earlier_path_integral(const LAMMPS_NS::LAMMPS *lmp);

// Throws if a fix would accept moves, or weigh insertions, without a bias that they change. It
// must come after every fix's init().
void check_monte_carlo(const LAMMPS_NS::LAMMPS *lmp, const LAMMPS_NS::Fix *bias,
                       const std::vector<Combination> &variables, WarnOnce &warn);

} // namespace gpucoord
