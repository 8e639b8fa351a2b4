// The parsers of the computes' arguments.
#pragma once

#include "input/weight_keywords.h"

namespace gpucoord {

// `arguments` start after the style's name. Group bits are left for the caller to fill in. The
// first reads the file of a `pairs` keyword.
Colvar parse_coordination(const std::string &group, Arguments arguments,
                          const FindField &find = {});
Colvar parse_distance(const std::string &group, Arguments arguments);

} // namespace gpucoord
