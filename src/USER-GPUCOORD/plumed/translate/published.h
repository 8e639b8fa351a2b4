// What the translators of the actions that studies LOAD have in common.
#pragma once

#include "ops/entropy.h"
#include "plumed/translate/source.h"

namespace gpucoord {

inline TranslatedAction from_plugin(Colvar colvar)
{
  TranslatedAction translation = with_only_value(std::move(colvar));
  translation.is_from_plugin = true;
  return translation;
}

// These lists reach past the action's own cutoff, and we find the pairs on every step.
inline void skip_neighbor_list(PlumedKeywords &in)
{
  in.flag("LOW_COMM");
  if (!in.flag("NLIST")) return;
  in.number("NL_CUTOFF");
  in.number("NL_STRIDE");
}

// It is defined in PLUMED's units first, so that its points are counted with the same rounding.
inline void to_md_lengths(PairEntropy &entropy, double unit)
{
  entropy.histogram.distance.spacing *= unit;
  entropy.histogram.distance.sigma *= unit;
  entropy.histogram.cutoff *= unit;
  entropy.density /= unit * unit * unit;
}

} // namespace gpucoord
