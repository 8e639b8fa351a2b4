#ifdef COMPUTE_CLASS
// clang-format off
ComputeStyle(gpucoord/cluster,ComputeGpucoordCluster);
#ifdef LMP_KOKKOS
ComputeStyle(gpucoord/cluster/kk,ComputeGpucoordCluster);
ComputeStyle(gpucoord/cluster/kk/device,ComputeGpucoordCluster);
ComputeStyle(gpucoord/cluster/kk/host,ComputeGpucoordCluster);
#endif
// clang-format on
#else

#ifndef LMP_COMPUTE_GPUCOORD_CLUSTER_H
#define LMP_COMPUTE_GPUCOORD_CLUSTER_H

#include "compute_gpucoord_base.h"

namespace LAMMPS_NS {

class ComputeGpucoordCluster : public ComputeGpucoordBase {
public:
  ComputeGpucoordCluster(LAMMPS *lmp, int narg, char **arg);
};

} // namespace LAMMPS_NS

#endif
#endif
