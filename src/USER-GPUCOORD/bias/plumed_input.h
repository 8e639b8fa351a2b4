// What has to be known of a PLUMED input before PLUMED reads it, since some mistakes crash it and
// others pass in silence.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

namespace gpucoord {

struct PlumedAction {
  using Prefixes = std::vector<std::string>;

  std::string label;              // Empty if PLUMED makes one up.
  std::string name;               // In capitals.
  std::vector<std::string> words; // From the name on.
  bool included = false;
  std::size_t begin = 0, end = 0; // Of its lines, in the text of its file.

  [[nodiscard]] bool is(const Prefixes &names) const;
  [[nodiscard]] bool has(const Prefixes &keywords) const;
  [[nodiscard]] std::string value(const std::string &key) const;
  [[nodiscard]] std::string line_without(const Prefixes &keywords) const;
  [[nodiscard]] bool can_stop() const { return name == "COMMITTOR" && !has({"NOSTOP"}); }
};

struct PlumedInput {
  std::string text; // Of the main file.
  std::vector<PlumedAction> actions;
  std::set<std::string> extra_cvs; // The NAME of each EXTRACV.
  std::string needs_atoms;         // The first action that needs atoms, the box or the energy.
  std::string needs_replicas;      // The first word that needs MPI between partitions.
  bool has_walkers = false;
  bool has_energy = false;
  bool can_stop = false;
  std::optional<bool> restart;
};

// The name that PLUMED gives a file in a partition.
std::string with_suffix(std::string file, const std::string &suffix);

// Follows INCLUDE. Like PLUMED, prefers name.SUFFIX.dat to name.dat; `suffix` includes its dot.
PlumedInput scan_plumed_input(const std::string &file, const std::string &suffix);

} // namespace gpucoord
