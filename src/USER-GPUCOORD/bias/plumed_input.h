// What has to be known of a PLUMED input before PLUMED reads it, since some mistakes crash it and
// others pass in silence.
#pragma once

#include <optional>
#include <set>
#include <string>

namespace gpucoord {

struct PlumedInput {
  std::set<std::string> extra_cvs; // The NAME of each EXTRACV.
  std::string units_line;
  std::string needs_atoms;    // The first action that needs atoms, the box or the energy.
  std::string needs_replicas; // The first word that needs MPI between partitions.
  bool has_walkers = false;
  bool has_energy = false;
  bool can_stop = false;
  std::optional<bool> restart;
};

// Follows INCLUDE. Like PLUMED, prefers name.SUFFIX.dat to name.dat; `suffix` includes its dot.
PlumedInput scan_plumed_input(const std::string &file, const std::string &suffix);

} // namespace gpucoord
