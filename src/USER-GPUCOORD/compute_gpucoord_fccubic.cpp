#include "compute_gpucoord_fccubic.h"

#include "input/order_keywords.h"
#include "lammps/errors.h"

using namespace LAMMPS_NS;
using namespace gpucoord;

ComputeGpucoordFccubic::ComputeGpucoordFccubic(LAMMPS *lmp, int narg, char **arg)
    : ComputeGpucoordBase(lmp, narg, arg, order_columns)
{
  define([&] { return parse_fccubic(arg[1], style_arguments(narg, arg), sources()); });
}
