#include "graph/backends.h"

namespace gpucoord {

std::string gpu_problem() { return "USER-GPUCOORD was built without CUDA"; }

std::string gpu_problem(int /*rank_in_node*/) { return gpu_problem(); }

std::unique_ptr<Backend> make_cuda_backend(int /*rank_in_node*/) { throw Failure(gpu_problem()); }

} // namespace gpucoord
