// The parsers of the arguments of compute gpucoord/pair and gpucoord/map.
#pragma once

#include "input/weight_keywords.h"

namespace gpucoord {

// `arguments` start after the style's name. Group bits are left for the caller to fill in.
Colvar parse_pair(const std::string &group, Arguments arguments, const FindGraph &find);
Colvar parse_map(const std::string &group, Arguments arguments, const FindGraph &find);

} // namespace gpucoord
