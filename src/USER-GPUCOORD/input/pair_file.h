// The file of the `pairs` keyword.
#pragma once

#include "ops/base/pair_list.h"

#include <istream>

namespace gpucoord {

PairList read_pairs(std::istream &text, const std::string &file);
PairList read_pair_file(const std::string &file);

} // namespace gpucoord
