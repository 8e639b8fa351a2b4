// The parsers of the arguments of compute gpucoord and gpucoord/distance.
#pragma once

#include "input/shared_keywords.h"

namespace gpucoord {

// `arguments` start after the style's name. Group bits are left for the caller to fill in.
Colvar parse_coordination(const std::string &group, Arguments arguments,
                          const FindGraph &find = {});
Colvar parse_distance(const std::string &group, Arguments arguments, const FindGraph &find = {});

// After the last keyword: the sum of a function of the distance, over the pairs that they describe.
// It reads the file of pairs, if there is one.
Colvar finish_coordination(const Arguments &in, SharedParser &shared,
                           const std::function<Switch()> &function);

} // namespace gpucoord
