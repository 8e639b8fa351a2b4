// The input that PLUMED gets in place of the user's: values of ours stand where the actions that
// we take over stood, under the names that those had.
#pragma once

#include "input/plumed_input.h"
#include "input/plumed_translators.h"
#include "input/plumed_uses.h"

namespace gpucoord {

// How a number of ours reaches PLUMED: as factor * number + offset, under this name.
struct Feed {
  std::string name;
  double factor = 1;
  double offset = 0;
};

struct Rewriting {
  PlumedInput input;
  std::vector<Feed> feeds;                    // For the translations' values, in order.
  std::map<std::string, std::string> renamed; // The feed of an EXTRACV, if not its NAME.
};

// Throws if other actions could tell our values from the action's own. `first_feed` counts the
// values that are taken over before it.
void require_stand_in(const PlumedAction &action, const Translation &translation,
                      std::size_t first_feed, const PlumedUses &uses, bool is_2_10);

// The translations are by the action's index.
Rewriting rewrite(const PlumedInput &input, const std::map<std::size_t, Translation> &taken,
                  const PlumedUses &uses, bool is_2_10);

// Whether it loads the plugin that CUDACOORDINATION comes from.
bool loads_cuda_coordination(const PlumedAction &action);

} // namespace gpucoord
