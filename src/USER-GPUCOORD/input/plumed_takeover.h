// Decides which neighbour sums of a PLUMED input we compute.
#pragma once

#include "input/plumed_rewriting.h"

namespace gpucoord {

enum class Takeover : std::uint8_t { automatic, all, none };

struct OwnVariable {
  std::string name; // As in the user's input.
  std::vector<Colvar> terms;
};

struct PlumedTakeover {
  Rewriting rewriting;
  std::vector<OwnVariable> variables; // One for each feed.
  Words log;                          // A line for each kind taken over, and for each one left.
};

struct SimulatedSystem {
  std::int64_t atom_count;
  int replica;
  bool is_periodic; // Along every axis.
};

PlumedTakeover take_over(const PlumedInput &input, Takeover wish, PlumedOracle &oracle,
                         const SimulatedSystem &system);

} // namespace gpucoord
