#include "compute_gpucoord_local.h"

#include "input/order_keywords.h"
#include "lammps/errors.h"

using namespace LAMMPS_NS;
using namespace gpucoord;

ComputeGpucoordLocal::ComputeGpucoordLocal(LAMMPS *lmp, int narg, char **arg)
    : ComputeGpucoordBase(lmp, narg, arg, order_columns)
{
  define([&] { return parse_local(arg[1], style_arguments(narg, arg), sources()); });
}
