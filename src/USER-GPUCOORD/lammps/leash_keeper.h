// Tells when LAMMPS's own check of displacements can vouch for the atoms.
#pragma once

#include "core/frame.h"

#include "fix.h"

namespace gpucoord {

class LeashKeeper {
public:
  // Before each run of the fix that will ask.
  void init(const LAMMPS_NS::LAMMPS *lmp, const LAMMPS_NS::Fix *fix);

  // The atoms may have changed in any way.
  void cut();

  // Only from post_force, in a step of dynamics.
  [[nodiscard]] Leash next(const LAMMPS_NS::LAMMPS *lmp);

private:
  bool trusted_ = false;
  double skin_ = 0; // LAMMPS takes up a new one only in init().
  std::uint64_t epoch_ = 0;
  LAMMPS_NS::bigint last_step_ = 0;
  LAMMPS_NS::bigint reneighbourings_ = 0;
};

} // namespace gpucoord
