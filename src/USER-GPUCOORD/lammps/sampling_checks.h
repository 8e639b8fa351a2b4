// Set-ups in which the value would be right and the sampling wrong.
#pragma once

#include "lammps/errors.h"

#include "fix.h"

namespace gpucoord {

// Throws if the fix comes after a constraint, and warns if after rigid bodies.
void check_order(LAMMPS_NS::LAMMPS *lmp, const LAMMPS_NS::Fix *bias, WarnOnce &warn);

// Throws if the run style hides steps from the fix.
void check_run_style(const LAMMPS_NS::LAMMPS *lmp);

// A bias on the energy scales all earlier forces, also those that no energy accounts for. Throws if
// they are a thermostat's, and warns of others.
void check_scaled_fixes(LAMMPS_NS::LAMMPS *lmp, const LAMMPS_NS::Fix *bias, WarnOnce &warn);

// After every fix's init().
void warn_if_monte_carlo_is_blind(LAMMPS_NS::LAMMPS *lmp, const LAMMPS_NS::Fix *bias,
                                  WarnOnce &warn);

} // namespace gpucoord
