// The parsers of the order parameters' arguments.
#pragma once

#include "input/weight_keywords.h"

namespace gpucoord {

// `arguments` start after the style's name. Group bits are left for the caller to fill in.
Colvar parse_steinhardt(const std::string &group, Arguments arguments, const FindGraph &find);
Colvar parse_local(const std::string &group, Arguments arguments, const FindGraph &find);
Colvar parse_fccubic(const std::string &group, Arguments arguments, const FindGraph &find);
Colvar parse_smac(const std::string &group, Arguments arguments, const FindGraph &find);
Colvar parse_cluster(const std::string &group, Arguments arguments, const FindGraph &find);

// Reads the PDB files of a `files` keyword.
Colvar parse_environment(const std::string &group, Arguments arguments, const FindGraph &find);

} // namespace gpucoord
