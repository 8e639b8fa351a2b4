// The CPU's kernels. The files simd_*.cpp are compiled once for each instruction set.
#pragma once

#include "graph/step.h"
#include "kernels/bond_pass.h"
#include "kernels/sweep.h"

namespace gpucoord {

// Each takes a range: of a stage's indices, or of row clusters.
struct SimdKernels {
  const char *name;
  void (*stage)(const Step &step, const Launch &launch, int begin, int end, bool is_only_thread);
  void (*search)(const SiteTables &tables, const TileSearch &search, int begin, int end);
  void (*prune)(const SiteTables &tables, const TilePruning &pruning, int begin, int end);

  // Adds the total, and then the virial, to `sums`.
  void (*sweep)(const SiteTables &tables, const TileSweep &sweep, int begin, int end,
                double (&sums)[1 + virial_size]);
  void (*bonds)(const SiteTables &tables, const BondWork &work, int begin, int end,
                double (&virial)[virial_size]);
};

template <int simd_bytes>
void pass_bonds(const SiteTables &tables, const BondWork &work, int begin, int end,
                double (&virial)[virial_size]);

extern const SimdKernels baseline_kernels;
extern const SimdKernels avx2_kernels;
extern const SimdKernels avx512_kernels;

} // namespace gpucoord
