// The CUDA backend, with all stages.
#include "device/cuda/stages.cuh"
#include "graph/backends.h"
#include "graph/stages.h"
#include "kernels/cuda/loops.cuh"
#include "kernels/cuda/points.cuh"

namespace gpucoord {

void launch(const Gpu &gpu, const SiteTables &tables, const BondWork &work); // In cuda_bonds.cu.

namespace {

template <bool backward> using Points = WarpPoints<backward, PairFunctions>;

struct AllStages : Stages<Points> {};

void launch_stages(const Gpu &gpu, const void *step, const Launch *queue, int count)
{
  StageLauncher(gpu, *static_cast<const Step *>(step), AllStages{}, Stages<Points>{})
      .launch(queue, count);
}

void launch_loop(const Gpu &gpu, const void *step, const LoopCall &call)
{
  dispatch(Loops{}, call.name, call.id, [&](auto type) {
    launch(gpu, *static_cast<const Step *>(step), call.as<typename decltype(type)::Is>());
  });
}

} // namespace

std::string gpu_problem() { return cuda_problem(); }
std::string gpu_problem(int rank_in_node) { return cuda_problem(rank_in_node); }

std::unique_ptr<Backend> make_cuda_backend(int rank_in_node)
{
  return make_cuda_backend(rank_in_node, {launch_stages, launch_loop});
}

} // namespace gpucoord
