#ifdef COMPUTE_CLASS
// clang-format off
ComputeStyle(gpucoord/environment,ComputeGpucoordEnvironment);
#ifdef LMP_KOKKOS
ComputeStyle(gpucoord/environment/kk,ComputeGpucoordEnvironment);
ComputeStyle(gpucoord/environment/kk/device,ComputeGpucoordEnvironment);
ComputeStyle(gpucoord/environment/kk/host,ComputeGpucoordEnvironment);
#endif
// clang-format on
#else

#ifndef LMP_COMPUTE_GPUCOORD_ENVIRONMENT_H
#define LMP_COMPUTE_GPUCOORD_ENVIRONMENT_H

#include "compute_gpucoord_base.h"

namespace LAMMPS_NS {

class ComputeGpucoordEnvironment : public ComputeGpucoordBase {
public:
  ComputeGpucoordEnvironment(LAMMPS *lmp, int narg, char **arg);
};

} // namespace LAMMPS_NS

#endif
#endif
