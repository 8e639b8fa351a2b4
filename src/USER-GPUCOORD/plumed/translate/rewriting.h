// The input that PLUMED gets in place of the user's: values of ours stand where the actions that
// we take over stood, under the names that those had.
#pragma once

#include "plumed/read/uses.h"
#include "plumed/translate/input.h"
#include "plumed/translate/translators.h"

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
  std::set<std::string> differences;          // That can show in PLUMED's output.
};

// By the action's index.
using Translations = std::map<std::size_t, TranslatedAction>;

// Throws if an action that stays with PLUMED could tell our values from those of the action with
// this index. `first_feed` counts the values that are taken over before it.
void require_stand_in(const PlumedInput &input, const Translations &taken, std::size_t index,
                      std::size_t first_feed, const PlumedUses &uses, bool is_2_10);

Rewriting rewrite(const PlumedInput &input, const Translations &taken, const PlumedUses &uses,
                  bool is_2_10, std::int64_t atom_count);

// Whether it loads the plugin that CUDACOORDINATION comes from.
bool loads_cuda_coordination(const PlumedAction &action);

// Whether it loads any other.
bool loads_plugin(const PlumedAction &action);

} // namespace gpucoord
