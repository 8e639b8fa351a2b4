#ifdef COMPUTE_CLASS
// clang-format off
ComputeStyle(gpucoord/combine,ComputeGpucoordCombine);
#ifdef LMP_KOKKOS
ComputeStyle(gpucoord/combine/kk,ComputeGpucoordCombine);
ComputeStyle(gpucoord/combine/kk/device,ComputeGpucoordCombine);
ComputeStyle(gpucoord/combine/kk/host,ComputeGpucoordCombine);
#endif
// clang-format on
#else

#ifndef LMP_COMPUTE_GPUCOORD_COMBINE_H
#define LMP_COMPUTE_GPUCOORD_COMBINE_H

#include "compute_gpucoord_base.h"

namespace LAMMPS_NS {

class ComputeGpucoordCombine : public ComputeGpucoordBase {
public:
  ComputeGpucoordCombine(LAMMPS *lmp, int narg, char **arg);
};

} // namespace LAMMPS_NS

#endif
#endif
