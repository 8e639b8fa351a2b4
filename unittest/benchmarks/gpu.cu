#include "benchmarks/workload.h"
#include "device/cuda/launch.cuh"

namespace gpucoord::benchmark {
namespace {

__global__ void move_atoms(const Move move)
{
  const auto atom = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  if (atom < move.count) move(atom);
}

} // namespace

void wait_for_gpu() { check(cudaDeviceSynchronize(), "a kernel"); }

void move_on_gpu(const Move &move)
{
  Gpu{}.launch("move", move_atoms, {ceil_div(move.count, 256), 256}, move);
  wait_for_gpu();
}

} // namespace gpucoord::benchmark
