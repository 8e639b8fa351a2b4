#include "graph/backends/simd.h"
#include "graph/registered.h"
#include "kernels/host/bonds.h"

namespace gpucoord {

template <>
void pass_bonds<GPUCOORD_SIMD_BYTES>(const SiteTables &tables, const BondWork &work, int begin,
                                     int end, double (&virial)[virial_size])
{
  if (is_idle(tables, work.pass)) return;
  with_bond_kernel<BondEvaluators>(work, [&](const auto &evaluator, auto role) {
    if constexpr (std::is_same_v<typename std::decay_t<decltype(evaluator)>::Real, double>)
      pass_rows<decltype(role)::value>(tables, work.pass, evaluator, begin, end, virial);
  });
}

} // namespace gpucoord
