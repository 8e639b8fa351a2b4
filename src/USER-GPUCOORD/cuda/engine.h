// The CUDA engine's face to code that doesn't see CUDA. Builds without CUDA have absent.cpp.
#pragma once

#include "core/variable.h"

#include <memory>
#include <string>

namespace gpucoord {

// Empty if there is a usable GPU, else the reason.
std::string gpu_problem();

// The same for the GPU that make_cuda_engine() would take, which must be free and able to run
// this build's kernels. That costs a context on it.
std::string gpu_problem(int rank_in_node);

// Takes GPU number `rank_in_node`, modulo their count; if that is negative, the current one.
std::unique_ptr<Engine> make_cuda_engine(int rank_in_node);

} // namespace gpucoord
