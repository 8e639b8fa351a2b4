#include "compute_gpucoord.h"

#include "lammps/errors.h"
#include "lammps/source.h"

using namespace LAMMPS_NS;
using namespace gpucoord;

ComputeGpucoord::ComputeGpucoord(LAMMPS *lmp, int narg, char **arg)
    : ComputeGpucoordBase(lmp, narg, arg, 4)
{
  const auto parse = [&] { return parse_coordination(arg[1], style_arguments(narg, arg)); };
  source_ = std::make_shared<Source>(lmp, who_, or_lammps_error(lmp, who_, parse));
}
