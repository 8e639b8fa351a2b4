// What Colvars' own components add to LAMMPS's pressure.
#pragma once

#include "colvars/run/virial.h"
#include "lammps/atom_access.h"
#include "lammps/errors.h"
#include "lammps/internals.h"
#include "lammps/other_fixes.h"
#include "lammps/point_virial.h"

namespace gpucoord {

// Throws if a barostat needs a virial that the forces don't have. `who` ends in the fix's ID.
inline Virial virial_for_pressure(const StockVirial &found, LAMMPS_NS::LAMMPS *lmp,
                                  const std::string &who, WarnOnce &warn)
{
  if (!found.obstacle.empty()) {
    const LAMMPS_NS::Fix *barostat = find_fix(lmp, is_barostat);
    const std::string reason = "Colvars' own components have no virial, since " + found.obstacle;
    if (barostat != nullptr &&
        !(found.has_right_trace && internals::is_isotropic_barostat(*barostat)))
      throw Failure(reason + ". But " + title_of(*barostat) + " controls the pressure: change " +
                    "that colvar, or leave the bias out of the pressure with 'fix_modify " +
                    who.substr(who.rfind(' ') + 1) + " virial no'");
    if (!found.has_right_trace) {
      warn(reason + ", so the pressure leaves their forces out");
      return {};
    }
    warn("the pressure is right, but not each entry of its tensor, since " + found.obstacle);
  }

  // Dummy atoms stay where they are while a fix changes the box. In a fixed box they count as
  // carried along, as our own points do.
  const Box box = AtomAccess(lmp, false).box();
  const std::optional<Vec3d> centre = dilation_centre(lmp, box);
  const ForceMoment carried = centre ? ForceMoment{} : found.dummies;
  const cvm::rvector force = found.atoms.total + carried.total;
  Virial sum =
      virial_of_staying({}, {force.x, force.y, force.z}, box, centre.value_or(middle_of(box)));
  for (int k = 0; k < virial_size; ++k) sum[k] += found.atoms.virial[k] + carried.virial[k];
  return sum;
}

} // namespace gpucoord
