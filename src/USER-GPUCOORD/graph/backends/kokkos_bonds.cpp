#include "graph/registered.h"
#include "kernels/kokkos/bonds.h"

namespace gpucoord::kokkos {

void launch(const SiteTables &tables, const BondWork &work, RowSums &sums)
{
  launch_bonds<BondEvaluators>(tables, work, sums);
}

} // namespace gpucoord::kokkos
