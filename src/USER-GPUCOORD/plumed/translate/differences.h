// Where we differ from PLUMED on purpose. The manual lists the same.
#pragma once

#include "plumed/translate/translators.h"

namespace gpucoord {

// Those that this action can meet. Each goes on from the action's name.
Words known_differences(const PlumedAction &action, const TranslatedAction &translation,
                        const SiteValuesByLabel &inputs, bool is_2_10);

// Whether PLUMED's value can differ only because sites lie far apart, or are in both lists. A small
// box with separate lists then shows whether anything else differs.
bool differs_unless_crowded(const PlumedAction &action, bool is_2_10);

// Whether this is a value that PLUMED can't form, as when a sharp extremum overflows.
bool is_beyond_plumed(const Reduction &reduction, double ours, double theirs, bool is_2_10);

} // namespace gpucoord
