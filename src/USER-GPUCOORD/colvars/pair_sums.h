// Which of the components that we don't take over are sums over pairs.
#pragma once

#include "colvar.h"

#include <string>

namespace gpucoord {

// Why this component, which has been read, is or may be a costly sum. Empty if it is none. `type`
// is its keyword.
std::string costly_sum(const std::string &type, const colvar::cvc &component);

} // namespace gpucoord
