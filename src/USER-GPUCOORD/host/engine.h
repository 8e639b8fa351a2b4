#pragma once

#include "core/variable.h"

#include <memory>
#include <string>
#include <vector>

namespace gpucoord {

// Those of this build that this CPU can run, the quickest first.
std::vector<std::string> host_instruction_sets();

// With an empty name, uses the quickest.
std::unique_ptr<Engine> make_host_engine(const std::string &instruction_set = "");

} // namespace gpucoord
