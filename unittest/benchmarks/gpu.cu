#include "benchmarks/workload.h"
#include "cuda/backend.cuh"
#include "cuda/engine.h"

namespace gpucoord::benchmark {

Timing measure_on_gpu(const Workload &workload)
{
  const std::unique_ptr<Engine> engine = make_cuda_engine(0);
  CudaBackend backend(0);
  backend.activate(nullptr);
  return measure(workload, *engine, backend, true, [&] { backend.wait(); });
}

} // namespace gpucoord::benchmark
