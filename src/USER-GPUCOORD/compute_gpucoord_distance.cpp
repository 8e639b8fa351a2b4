#include "compute_gpucoord_distance.h"

#include "input/keywords.h"
#include "lammps/errors.h"

using namespace LAMMPS_NS;
using namespace gpucoord;

ComputeGpucoordDistance::ComputeGpucoordDistance(LAMMPS *lmp, int narg, char **arg)
    : ComputeGpucoordBase(lmp, narg, arg, 3)
{
  define([&] { return parse_distance(arg[1], style_arguments(narg, arg)); });
}
