#include "compute_gpucoord_environment.h"

#include "input/order_keywords.h"
#include "lammps/errors.h"

using namespace LAMMPS_NS;
using namespace gpucoord;

ComputeGpucoordEnvironment::ComputeGpucoordEnvironment(LAMMPS *lmp, int narg, char **arg)
    : ComputeGpucoordBase(lmp, narg, arg, order_columns)
{
  define([&] { return parse_environment(arg[1], style_arguments(narg, arg), sources()); });
}
