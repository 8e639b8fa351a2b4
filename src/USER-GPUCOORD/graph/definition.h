// A variable in words, for the log. It is made from what the engine is given, and not from the text
// that the user wrote, so it shows how that text was understood.
#pragma once

#include "graph/colvar.h"

namespace gpucoord {

// Its numbers are in the MD program's units, and have the names of our computes' keywords.
std::string definition_of(const Colvar &colvar);

} // namespace gpucoord
