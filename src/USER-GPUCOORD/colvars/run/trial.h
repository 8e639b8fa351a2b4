// Colvars has one entry point, which takes a step. Minimisers and Monte Carlo need its forces
// alone.
#pragma once

#include "colvar.h"

namespace gpucoord {

// Whether a bias or an extended variable's spring acts on it.
bool is_pushed(const colvar *variable);

// Applies the biases as they stand, adding nothing to their history, and returns their energy.
// `first` is set for the first call of a minimisation. Throws for a bias that can't be held still.
double apply_frozen_biases(bool has_stepped, bool first);

} // namespace gpucoord
