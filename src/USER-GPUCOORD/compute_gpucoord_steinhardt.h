#ifdef COMPUTE_CLASS
// clang-format off
ComputeStyle(gpucoord/steinhardt,ComputeGpucoordSteinhardt);
#ifdef LMP_KOKKOS
ComputeStyle(gpucoord/steinhardt/kk,ComputeGpucoordSteinhardt);
ComputeStyle(gpucoord/steinhardt/kk/device,ComputeGpucoordSteinhardt);
ComputeStyle(gpucoord/steinhardt/kk/host,ComputeGpucoordSteinhardt);
#endif
// clang-format on
#else

#ifndef LMP_COMPUTE_GPUCOORD_STEINHARDT_H
#define LMP_COMPUTE_GPUCOORD_STEINHARDT_H

#include "compute_gpucoord_base.h"

namespace LAMMPS_NS {

class ComputeGpucoordSteinhardt : public ComputeGpucoordBase {
public:
  ComputeGpucoordSteinhardt(LAMMPS *lmp, int narg, char **arg);
};

} // namespace LAMMPS_NS

#endif
#endif
