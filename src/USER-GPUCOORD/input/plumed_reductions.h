// MEAN, MORE_THAN, MIN and the like: the keywords that make components of an action's many numbers.
#pragma once

#include "colvar/reductions/reduction.h"
#include "input/plumed_keywords.h"

namespace gpucoord {

struct NamedReduction {
  std::string component;
  Reduction reduction;
};

// Takes these keywords, in this order. `unit` is one unit of the numbers, in ours.
std::vector<NamedReduction> translate_reductions(PlumedKeywords &in, const Words &keywords,
                                                 double unit, PlumedOracle &oracle);

} // namespace gpucoord
