// The virial of the forces that Colvars' own components exert.
#pragma once

#include "core/pair_term.h"

#include <functional>
#include <string>

namespace gpucoord {

struct ImageTally;

// The forces of one evaluation, about the origin.
struct StockVirial {
  Virial atoms{}, dummies{};
  Vec3d on_atoms{}, on_dummies{};
  std::string obstacle;        // Why it is not the slope of the energy under a strain, if it isn't.
  bool has_right_trace = true; // Its trace is right all the same.
};

// `apply_forces` makes Colvars evaluate its components, which add to the tally.
StockVirial with_virial(ImageTally &tally, const std::function<void()> &apply_forces);

} // namespace gpucoord
