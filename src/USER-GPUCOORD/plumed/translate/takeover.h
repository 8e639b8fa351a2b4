// Decides which neighbour sums of a PLUMED input we compute.
#pragma once

#include "plumed/translate/rewriting.h"

#include <functional>

namespace gpucoord {

enum class Takeover : std::uint8_t { automatic, all, none };

struct OwnVariable {
  std::string name; // As in the user's input.
  std::vector<Colvar> terms;
  // PLUMED's value is the factor times the sum of the terms, plus the offset.
  double factor = 1;
  double offset = 0;
};

struct PlumedTakeover {
  Rewriting rewriting;
  std::vector<OwnVariable> variables;    // One for each feed, and then for each export.
  std::map<std::string, Colvar> by_atom; // For each label that has values by atom, their mean.
  Words costly;                          // The actions that stay, and may be slow.
  Words log;                             // What is taken over, checked and left.
  Words warnings;                        // Where the results can differ from PLUMED's.
};

struct SimulatedSystem {
  std::int64_t atom_count;
  int replica;
};

// Of a comparison with PLUMED's own action.
struct Verdict {
  enum class Kind : std::uint8_t {
    agrees,
    differs,
    unchecked, // PLUMED has no such action.
    failed     // It has, and yet couldn't be asked.
  };

  Kind kind = Kind::agrees;
  std::string detail;
  Words warnings{};
};

// By the action's index.
using Verdicts = std::map<std::size_t, Verdict>;

// What only the loaded PLUMED can tell.
struct Inspection {
  std::set<std::string> plugin_actions; // The names that a LOAD may supply.
  std::function<Verdicts(const Translations &translated, const Translations &taken)> audit;
};

PlumedTakeover take_over(const PlumedInput &input, Takeover wish, PlumedOracle &oracle,
                         const SimulatedSystem &system, const Inspection &inspection = {});

// Each action that we have a translator for. Throws if any can't be translated.
Translations translate_all(const PlumedInput &input, PlumedOracle &oracle,
                           const SimulatedSystem &system);

} // namespace gpucoord
