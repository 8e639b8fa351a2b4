#ifdef COMPUTE_CLASS
// clang-format off
ComputeStyle(gpucoord/local,ComputeGpucoordLocal);
#ifdef LMP_KOKKOS
ComputeStyle(gpucoord/local/kk,ComputeGpucoordLocal);
ComputeStyle(gpucoord/local/kk/device,ComputeGpucoordLocal);
ComputeStyle(gpucoord/local/kk/host,ComputeGpucoordLocal);
#endif
// clang-format on
#else

#ifndef LMP_COMPUTE_GPUCOORD_LOCAL_H
#define LMP_COMPUTE_GPUCOORD_LOCAL_H

#include "compute_gpucoord_base.h"

namespace LAMMPS_NS {

class ComputeGpucoordLocal : public ComputeGpucoordBase {
public:
  ComputeGpucoordLocal(LAMMPS *lmp, int narg, char **arg);
};

} // namespace LAMMPS_NS

#endif
#endif
