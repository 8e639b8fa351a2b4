// What has to be known of a PLUMED input before PLUMED reads it, since some mistakes crash it and
// others pass in silence.
#pragma once

#include "plumed/read/reader.h"

#include <optional>
#include <set>

namespace gpucoord {

struct PlumedInput : PlumedText {
  std::string meaning;             // The user's words, but for those that a restart changes.
  std::set<std::string> extra_cvs; // The NAME of each EXTRACV.
  std::string needs_atoms;         // The first action that needs atoms, the box or the energy.
  bool has_walkers = false;
  bool has_energy = false;
  bool can_stop = false;
  std::optional<bool> restart;
  bool restarts_an_action = false; // By its own RESTART=YES.
};

PlumedInput read_plumed_input(const std::string &file, const std::string &suffix);

// Of the action with this index. An empty value takes the keyword out.
void set_keyword(PlumedInput &input, std::size_t index, const std::string &key,
                 const std::string &value);

// An action is taken to need atoms unless it is known not to, or works on other actions' output.
bool needs_atoms(const PlumedAction &action);

} // namespace gpucoord
