#include "cuda/engine.h"

#include "cuda/backend.cuh"
#include "engine/backend_engine.h"

namespace gpucoord {

std::string gpu_problem()
{
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status == cudaSuccess) return count > 0 ? "" : "there is no CUDA device";
  cudaGetLastError();
  return std::string("CUDA says: ") + cudaGetErrorString(status);
}

std::unique_ptr<Engine> make_cuda_engine(int rank_in_node)
{
  const std::string problem = gpu_problem();
  if (!problem.empty()) throw Failure("no usable GPU (" + problem + ")");
  int count = 0;
  int device = 0;
  check(cudaGetDeviceCount(&count), "counting GPUs");
  check(cudaGetDevice(&device), "finding the current GPU");
  return std::make_unique<BackendEngine<CudaBackend>>(rank_in_node < 0 ? device
                                                                       : rank_in_node % count);
}

} // namespace gpucoord
