#include "lammps/run_kind.h"

#include "fix.h"
#include "input.h"
#include "modify.h"
#include "update.h"

#include <algorithm>
#include <cstring>

namespace gpucoord {

using LAMMPS_NS::Fix;
using LAMMPS_NS::LAMMPS;

bool is_rerun(const LAMMPS *lmp)
{
  const char *command = lmp->input->command;
  return command != nullptr && std::strcmp(command, "rerun") == 0;
}

bool integrates_forces(const LAMMPS *lmp)
{
  const std::vector<Fix *> &fixes = lmp->modify->get_fix_list();
  return lmp->update->whichflag == 1 && lmp->update->nsteps > 0 && !is_rerun(lmp) &&
         std::any_of(fixes.begin(), fixes.end(),
                     [](const Fix *fix) { return fix->time_integrate != 0; });
}

bool has_monte_carlo(const LAMMPS *lmp)
{
  for (const Fix *fix : lmp->modify->get_fix_list())
    for (const char *style : {"atom/swap", "charge/regulation", "gcmc", "gemc", "hmc", "mol/swap",
                              "neighbor/swap", "sgcmc", "widom"})
      if (std::strncmp(fix->style, style, std::strlen(style)) == 0) return true;
  return false;
}

} // namespace gpucoord
