// Set-ups in which the value would be right and the sampling wrong.
#pragma once

#include "core/communicator.h"
#include "core/settings.h"

#include "fix.h"

namespace gpucoord {

// Throws if the fix comes after a constraint.
void require_order(LAMMPS_NS::LAMMPS *lmp, const LAMMPS_NS::Fix *bias);

// After every fix's init().
void warn_if_monte_carlo_is_blind(LAMMPS_NS::LAMMPS *lmp, const std::string &who,
                                  const LAMMPS_NS::Fix *bias);

// If the group would be compact but for its image flags. Collective.
void warn_if_split(LAMMPS_NS::LAMMPS *lmp, const std::string &who, const GroupSettings &group,
                   Communicator &ranks);

} // namespace gpucoord
