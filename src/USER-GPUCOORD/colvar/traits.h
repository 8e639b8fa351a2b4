// What follows from a colvar's definition alone.
#pragma once

#include "graph/colvar.h"

namespace gpucoord {

// False for a count that changes only in steps, whose gradient is always zero.
bool has_slope(const Colvar &colvar);

// How far the bonds of its order parameters matter, or zero. Plain counts of neighbours are left
// out, since they are defined by the nearest image.
double bond_reach(const Chain &chain);

} // namespace gpucoord
