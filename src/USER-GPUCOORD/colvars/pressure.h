// What Colvars' own components add to LAMMPS's pressure.
#pragma once

#include "colvars/virial.h"
#include "lammps/errors.h"

namespace gpucoord {

// Throws if a barostat needs a virial that the forces don't have. `who` ends in the fix's ID.
Virial virial_for_pressure(const StockVirial &found, LAMMPS_NS::LAMMPS *lmp, const std::string &who,
                           WarnOnce &warn);

} // namespace gpucoord
