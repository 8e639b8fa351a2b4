#include "compute_gpucoord.h"

#include "input/keywords.h"
#include "lammps/errors.h"

using namespace LAMMPS_NS;
using namespace gpucoord;

ComputeGpucoord::ComputeGpucoord(LAMMPS *lmp, int narg, char **arg)
    : ComputeGpucoordBase(lmp, narg, arg, 4)
{
  define([&] { return parse_coordination(arg[1], style_arguments(narg, arg), sources()); });
}
