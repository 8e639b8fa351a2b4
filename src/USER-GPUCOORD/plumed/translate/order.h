// The translators of PLUMED's actions that give each site a number.
#pragma once

#include "plumed/translate/source.h"

namespace gpucoord {

// In plumed_bond_order.cpp.
TranslatedAction coordination_numbers(PlumedSource &source);
TranslatedAction steinhardt(PlumedSource &source);
TranslatedAction local_steinhardt(PlumedSource &source);
TranslatedAction local_average(PlumedSource &source);
TranslatedAction cubic_harmonic(PlumedSource &source);

// In plumed_environment.cpp.
TranslatedAction environment_similarity(PlumedSource &source);

// In plumed_selections.cpp.
TranslatedAction density(PlumedSource &source);
TranslatedAction region(PlumedSource &source);
TranslatedAction filter(PlumedSource &source);
TranslatedAction contact_matrix(PlumedSource &source);
TranslatedAction clustering(PlumedSource &source);
TranslatedAction cluster(PlumedSource &source);

// Ends a sum over bonds as PLUMED does, and reads the reductions that COORDINATIONNUMBER has, or
// the given ones. The weight of a centre `scales` its value, unless that is a mean over its bonds.
struct BondSumEnding {
  bool scales;
  bool may_be_negative = false;
  Words reductions = {"MEAN",      "MORE_THAN", "LESS_THAN", "MAX",    "MIN",    "BETWEEN",
                      "HISTOGRAM", "MOMENTS",   "ALT_MIN",   "LOWEST", "HIGHEST"};

  TranslatedAction operator()(PlumedSource &source, int quantity, const SiteInput &centres) const;
};

} // namespace gpucoord
