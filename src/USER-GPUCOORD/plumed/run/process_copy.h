#pragma once

#include <functional>
#include <vector>

namespace gpucoord {

// Does the work in a forked copy of this process, so that it changes nothing in memory, and returns
// its result or throws its Failure. The copy has one thread, shares the open files, and must use
// neither a GPU nor other ranks.
std::vector<double> in_process_copy(const std::function<std::vector<double>()> &work);

} // namespace gpucoord
