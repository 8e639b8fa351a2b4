// The loops of the host backend. kernels.cpp and bonds.cpp are compiled once for each instruction
// set.
#pragma once

#include "backend/backend.h"

namespace gpucoord {

// Each takes a range: of a stage's indices, or of row clusters. A thread is `alone` if no other
// runs.
struct HostKernels {
  const char *name;
  void (*stage)(const Step &step, const Launch &launch, int begin, int end, bool alone);
  void (*search)(const Step &step, const TileSearch &search, int begin, int end);
  void (*prune)(const Step &step, const TilePruning &pruning, int begin, int end);

  // Adds the total, and then the virial, to `sums`.
  void (*sweep)(const Step &step, const TileSweep &sweep, int begin, int end,
                double (&sums)[1 + virial_size]);
  void (*bonds)(const Step &step, const BondWork &work, int begin, int end,
                double (&virial)[virial_size]);
};

template <int simd_bytes>
void pass_bonds(const Step &step, const BondWork &work, int begin, int end,
                double (&virial)[virial_size]);

extern const HostKernels baseline_kernels;
extern const HostKernels avx2_kernels;
extern const HostKernels avx512_kernels;

} // namespace gpucoord
