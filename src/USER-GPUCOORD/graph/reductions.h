#pragma once

#include "ops/base/reduction.h"

#include <vector>

namespace gpucoord {

// Each that users can name, without its parameters.
const std::vector<Reduction> &all_reductions();

Reduction reduction_named(std::string_view name);

} // namespace gpucoord
