// What Colvars' sums over pairs are to the engine.
#pragma once

#include "colvars/read/coordination.h"
#include "graph/colvar.h"

#include "colvar.h"

namespace gpucoord {

// Throws an Obstacle if the engine has no such function.
Colvar to_colvar(const CoordNum &sum);

// Why a component of another `type`, which has been read, is or may be a costly sum. Empty if it is
// none.
std::string costly_sum(const std::string &type, const colvar::cvc &component);

} // namespace gpucoord
