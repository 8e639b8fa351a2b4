#include "compute_gpucoord_cluster.h"

#include "input/order_keywords.h"
#include "lammps/errors.h"

using namespace LAMMPS_NS;
using namespace gpucoord;

ComputeGpucoordCluster::ComputeGpucoordCluster(LAMMPS *lmp, int narg, char **arg)
    : ComputeGpucoordBase(lmp, narg, arg, order_columns)
{
  define([&] { return parse_cluster(arg[1], style_arguments(narg, arg), sources()); });
}
