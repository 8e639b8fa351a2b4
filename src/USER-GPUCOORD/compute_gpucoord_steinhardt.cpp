#include "compute_gpucoord_steinhardt.h"

#include "input/order_keywords.h"
#include "lammps/errors.h"

using namespace LAMMPS_NS;
using namespace gpucoord;

ComputeGpucoordSteinhardt::ComputeGpucoordSteinhardt(LAMMPS *lmp, int narg, char **arg)
    : ComputeGpucoordBase(lmp, narg, arg, order_columns)
{
  define([&] { return parse_steinhardt(arg[1], style_arguments(narg, arg), sources()); });
}
