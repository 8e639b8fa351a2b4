#ifdef COMPUTE_CLASS
// clang-format off
ComputeStyle(gpucoord/fccubic,ComputeGpucoordFccubic);
#ifdef LMP_KOKKOS
ComputeStyle(gpucoord/fccubic/kk,ComputeGpucoordFccubic);
ComputeStyle(gpucoord/fccubic/kk/device,ComputeGpucoordFccubic);
ComputeStyle(gpucoord/fccubic/kk/host,ComputeGpucoordFccubic);
#endif
// clang-format on
#else

#ifndef LMP_COMPUTE_GPUCOORD_FCCUBIC_H
#define LMP_COMPUTE_GPUCOORD_FCCUBIC_H

#include "compute_gpucoord_base.h"

namespace LAMMPS_NS {

class ComputeGpucoordFccubic : public ComputeGpucoordBase {
public:
  ComputeGpucoordFccubic(LAMMPS *lmp, int narg, char **arg);
};

} // namespace LAMMPS_NS

#endif
#endif
