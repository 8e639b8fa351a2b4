#include "cuda/engine.h"

#include "core/borrowed_gpu.h"
#include "cuda/backend.cuh"
#include "engine/backend_engine.h"

namespace gpucoord {
namespace {

__global__ void probe() {}

int device_for(int rank_in_node)
{
  int count = 0;
  int device = 0;
  check(cudaGetDeviceCount(&count), "counting GPUs");
  check(cudaGetDevice(&device), "finding the current GPU");
  return rank_in_node < 0 ? device : rank_in_node % count;
}

} // namespace

std::string gpu_problem()
{
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status == cudaSuccess) return count > 0 ? "" : "there is no CUDA device";
  cudaGetLastError();
  return std::string("CUDA says: ") + cudaGetErrorString(status);
}

std::string gpu_problem(int rank_in_node)
{
  if (!gpu_problem().empty()) return gpu_problem();
  const BorrowedGpu borrowed;
  const int device = device_for(rank_in_node);
  cudaFuncAttributes attributes{};
  cudaError_t status = cudaSetDevice(device);
  if (status == cudaSuccess) status = cudaFuncGetAttributes(&attributes, probe);
  if (status == cudaSuccess) return "";
  cudaGetLastError();
  return "CUDA says of GPU " + std::to_string(device) + ": " + cudaGetErrorString(status);
}

std::unique_ptr<Engine> make_cuda_engine(int rank_in_node)
{
  const std::string problem = gpu_problem();
  if (!problem.empty()) throw Failure("no usable GPU (" + problem + ")");
  return std::make_unique<BackendEngine<CudaBackend>>(device_for(rank_in_node));
}

} // namespace gpucoord
