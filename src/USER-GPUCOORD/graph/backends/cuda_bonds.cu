#include "graph/registered.h"
#include "kernels/cuda/bonds.cuh"

namespace gpucoord {

void launch(const Gpu &gpu, const SiteTables &tables, const BondWork &work)
{
  launch_bonds<BondEvaluators>(gpu, tables, work);
}

} // namespace gpucoord
