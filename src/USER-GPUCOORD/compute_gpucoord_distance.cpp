#include "compute_gpucoord_distance.h"

#include "lammps/errors.h"
#include "lammps/source.h"

using namespace LAMMPS_NS;
using namespace gpucoord;

ComputeGpucoordDistance::ComputeGpucoordDistance(LAMMPS *lmp, int narg, char **arg)
    : ComputeGpucoordBase(lmp, narg, arg, 3)
{
  const auto parse = [&] { return parse_distance(arg[1], style_arguments(narg, arg)); };
  source_ = std::make_shared<Source>(lmp, who_, or_lammps_error(lmp, who_, parse));
}
