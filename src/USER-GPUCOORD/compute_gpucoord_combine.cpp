#include "compute_gpucoord_combine.h"

#include "lammps/errors.h"

using namespace LAMMPS_NS;
using namespace gpucoord;

ComputeGpucoordCombine::ComputeGpucoordCombine(LAMMPS *lmp, int narg, char **arg)
    : ComputeGpucoordBase(lmp, narg, arg, 3)
{
  or_lammps_error(lmp, who_, [&] {
    if (igroup != 0) throw Failure("the group must be all");
    Arguments in = style_arguments(narg, arg);
    do {
      const double coefficient = in.number("a coefficient");
      add_part(coefficient, in.compute_id("the variable after a coefficient"));
    } while (!in.done());
  });
}
