#ifdef COMPUTE_CLASS
// clang-format off
ComputeStyle(gpucoord,ComputeGpucoord);
#ifdef LMP_KOKKOS
ComputeStyle(gpucoord/kk,ComputeGpucoord);
ComputeStyle(gpucoord/kk/device,ComputeGpucoord);
ComputeStyle(gpucoord/kk/host,ComputeGpucoord);
#endif
// clang-format on
#else

#ifndef LMP_COMPUTE_GPUCOORD_H
#define LMP_COMPUTE_GPUCOORD_H

#include "compute_gpucoord_base.h"

namespace LAMMPS_NS {

class ComputeGpucoord : public ComputeGpucoordBase {
public:
  ComputeGpucoord(LAMMPS *lmp, int narg, char **arg);
};

} // namespace LAMMPS_NS

#endif
#endif
