// All that the styles need of the headers that LAMMPS doesn't install, or that change between the
// updates of one release. internals.cpp includes them, and plugin/installed/ does without.
#pragma once

#include "core/frame.h"

#include "fix.h"
#include "lammps.h"

#include <optional>

namespace gpucoord::internals {

// Unusable if LAMMPS has none.
Bins bins(const LAMMPS_NS::LAMMPS *lmp);

// The place about which this fix dilates the box, if it is a Nose-Hoover barostat and its
// header is at hand.
std::optional<Vec3d> fixed_point(LAMMPS_NS::Fix &fix);

// Likewise, whether it has the coupling 'iso'.
bool is_isotropic_barostat(const LAMMPS_NS::Fix &fix);

// The temperature at which a fix rigid starts, if it is a thermostat. The target that it offers has
// no value until its first step.
std::optional<double> first_target_of_rigid(const LAMMPS_NS::Fix &fix);

// LAMMPS's etail and ptail, if the pair style has tail corrections.
struct PairTail {
  double energy;
  double pressure;
};
std::optional<PairTail> pair_tail(const LAMMPS_NS::LAMMPS *lmp);

// Zero unless the run style is rRESPA.
int respa_levels(const LAMMPS_NS::LAMMPS *lmp);

// These copy a level's forces to the atoms' and back. They do nothing unless the style is rRESPA.
void load_respa_forces(LAMMPS_NS::LAMMPS *lmp, int level);
void store_respa_forces(LAMMPS_NS::LAMMPS *lmp, int level);

} // namespace gpucoord::internals
