#ifdef COMPUTE_CLASS
// clang-format off
ComputeStyle(gpucoord/distance,ComputeGpucoordDistance);
#ifdef LMP_KOKKOS
ComputeStyle(gpucoord/distance/kk,ComputeGpucoordDistance);
ComputeStyle(gpucoord/distance/kk/device,ComputeGpucoordDistance);
ComputeStyle(gpucoord/distance/kk/host,ComputeGpucoordDistance);
#endif
// clang-format on
#else

#ifndef LMP_COMPUTE_GPUCOORD_DISTANCE_H
#define LMP_COMPUTE_GPUCOORD_DISTANCE_H

#include "compute_gpucoord_base.h"

namespace LAMMPS_NS {

class ComputeGpucoordDistance : public ComputeGpucoordBase {
public:
  ComputeGpucoordDistance(LAMMPS *lmp, int narg, char **arg);
};

} // namespace LAMMPS_NS

#endif
#endif
