#pragma once

#include "neighbor/site_list.h"

namespace gpucoord {

// Reads a list of atom IDs such as 1,7,10-300:3. `what` names it in errors.
std::vector<IdRange> parse_id_list(const std::string &text, const std::string &what);

} // namespace gpucoord
