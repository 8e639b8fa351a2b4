// The backends that this build has. In backends/, a file no_*.cpp stands in for each that it lacks.
#pragma once

#include "device/backend.h"

#include <memory>
#include <string>

namespace gpucoord {

// Those of this build that this CPU can run, the quickest first.
std::vector<std::string> host_instruction_sets();

// With an empty name, uses the quickest.
std::unique_ptr<Backend> make_host_backend(const std::string &instruction_set = "");

// Empty if there is a usable GPU, else the reason.
std::string gpu_problem();

// The same for the GPU that make_cuda_backend() would take, which must be free and able to run this
// build's kernels. That costs a context on it.
std::string gpu_problem(int rank_in_node);

// Takes GPU number `rank_in_node`, modulo their count; if that is negative, the current one.
std::unique_ptr<Backend> make_cuda_backend(int rank_in_node);

bool has_kokkos_backend();

// Runs on Kokkos's default space. For tests, a CPU can work `like_a_gpu`: with its plans and
// copies, and in teams of several threads.
std::unique_ptr<Backend> make_kokkos_backend(bool like_a_gpu = false);

} // namespace gpucoord
