// The parsers of compute gpucoord/entropy and gpucoord/structure.
#pragma once

#include "input/shared_keywords.h"

namespace gpucoord {

Colvar parse_entropy(const std::string &group, Arguments arguments, const FindGraph &find);
Colvar parse_structure(const std::string &group, Arguments arguments, const FindGraph &find);

} // namespace gpucoord
