// Switching functions from expressions. input/lepton/ defines this wherever LAMMPS's sources are at
// hand, and the engine's tests have a stand-in.
#pragma once

#include "core/switching.h"

#include <map>
#include <string>

namespace gpucoord {

// The expression is in x, and may use x2 for x^2, pi, and the given constants. The result has r0 =
// 1, d0 = 0 and no cutoff. Throws a Failure that names what is wrong with the expression.
Switch custom_switch(const std::string &expression,
                     const std::map<std::string, double> &constants = {});

} // namespace gpucoord
