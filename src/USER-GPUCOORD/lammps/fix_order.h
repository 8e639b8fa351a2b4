// LAMMPS calls its fixes in the order of their lines. Some of them must see a bias's forces, such
// as constraints and barostats, so a bias takes its place ahead of those wherever its line stands.
#pragma once

#include "fix.h"
#include "lammps.h"

#include <set>
#include <string>

namespace gpucoord {

class FixOrder {
public:
  // Once LAMMPS has listed the bias. A bias on the energy `scales_forces`, so only the forces whose
  // energy is counted may come before it.
  FixOrder(LAMMPS_NS::LAMMPS *lmp, const LAMMPS_NS::Fix *bias, bool scales_forces);

  // Moves the bias in LAMMPS's list, and says so in the log. True if any fix has a new index.
  bool arrange(const std::string &who) const;

private:
  [[nodiscard]] bool must_follow(int index) const;

  LAMMPS_NS::LAMMPS *lmp_;
  const LAMMPS_NS::Fix *bias_;
  bool scales_forces_;
  std::set<std::string> earlier_lines_; // The IDs of the fixes that were defined before it.
};

} // namespace gpucoord
