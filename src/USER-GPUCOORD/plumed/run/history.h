// Which actions of a PLUMED input keep a history, and how to shield them from extra force calls.
//
// PLUMED updates all active actions at once. To have PRINT write a row without METAD adding a hill,
// METAD is put behind a gate: an UPDATE_IF without arguments. That is open after a calculation, and
// shut after a preparation that no calculation has followed.
#pragma once

#include "plumed/translate/input.h"

#include <cstdint>

namespace gpucoord {

struct PlumedHistory {
  struct Exposed {
    std::string name;
    std::int64_t pace;   // It adds to its history on multiples of this.
    std::int64_t stride; // It is active on multiples of this.
  };

  PlumedHistory(const PlumedInput &input, const std::string &suffix);

  // Null if an update on this step, with the gates shut, would add to no history.
  [[nodiscard]] const Exposed *exposed_at(std::int64_t step) const;

  std::string text; // The input, with the gates.
  bool has_gates = false;
  std::vector<Exposed> exposed;       // Those that have no gate.
  std::vector<std::string> row_files; // Of PRINT and its like.
  bool prints = false;                // Whether an update with the gates shut writes anything.

  // No gate can shield an action whose history is made in its calculation. These name the first
  // such action, and the first that is changed even by the same calculation twice.
  std::string changed_by_trials, changed_by_repeats;
};

} // namespace gpucoord
