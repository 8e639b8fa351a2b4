#include "compute_gpucoord_combine.h"

#include "lammps/errors.h"
#include "lammps/source.h"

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
      parts_.emplace_back(coefficient, in.compute_id("the variable after a coefficient"));
      find(lmp, parts_.back().second);
    } while (!in.done());
  });
}

void ComputeGpucoordCombine::init()
{
  or_lammps_error(lmp, who_, [&] { return terms(); });
}

void ComputeGpucoordCombine::collect(double factor, int depth, std::vector<Term> &terms) const
{
  for (const auto &[coefficient, part] : parts_)
    collect_from(part, factor * coefficient, depth, terms);
}
