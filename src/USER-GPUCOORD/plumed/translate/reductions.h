// MEAN, MORE_THAN, MIN and the like: the keywords that make components of an action's many numbers.
#pragma once

#include "ops/base/reduction.h"
#include "plumed/read/keywords.h"

namespace gpucoord {

struct NamedReduction {
  std::string component;
  Reduction reduction;
  bool of_vectors = false; // It is then the length of their sum or mean.
};

// Takes these keywords, in this order. `unit` is one unit of the numbers, in ours.
std::vector<NamedReduction> translate_reductions(PlumedKeywords &in, const Words &keywords,
                                                 double unit, PlumedOracle &oracle);

// From the words within a BETWEEN={...}.
Reduction translate_window(const std::string &definition, PlumedOracle &oracle);

// A threshold is compared with PLUMED's only from zero up. Throws unless that is enough.
void require_same_below_zero(const Reduction &reduction);

} // namespace gpucoord
