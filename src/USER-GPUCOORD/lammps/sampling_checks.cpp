#include "lammps/sampling_checks.h"

#include "lammps/other_fixes.h"

#include "group.h"
#include "update.h"

namespace gpucoord {
namespace {

using namespace LAMMPS_NS;

// An inserted atom has a new ID, so it counts only where sites are chosen by group.
bool counts_inserted_atoms(const LAMMPS *lmp, const std::vector<Combination> &variables,
                           const Fix &inserter)
{
  const int joined = lmp->group->bitmask[0] | inserter.groupbit;
  for (const Combination &variable : variables)
    for (const Addend &addend : variable)
      for (const SitePart *part : parts_of(addend.handle->colvar()))
        if (part->ids.empty() && (part->bit & joined) != 0) return true;
  return false;
}

// The flag is private, but with it these fixes make a group.
bool has_full_energy(const LAMMPS *lmp, const Fix &fix, const std::string &group_prefix)
{
  return lmp->group->find(group_prefix + fix.id) >= 0;
}

} // namespace

void check_run_style(const LAMMPS *lmp)
{
  if (std::string(lmp->update->integrate_style).rfind("verlet/split", 0) == 0)
    throw Failure("run_style verlet/split is not supported, since its steps can't be told from "
                  "Monte Carlo trials: use run_style verlet");
}

void refuse_earlier_path_integral(const LAMMPS *lmp)
{
  if (const Fix *found = find_fix(lmp, [](const Fix &fix) { return is_one_of(fix, {"pimd"}); }))
    throw Failure("it must be defined before " + title_of(*found) +
                  ", which turns the forces into those of a path integral");
}

void check_monte_carlo(const LAMMPS *lmp, const Fix *bias,
                       const std::vector<Combination> &variables, WarnOnce &warn)
{
  for (const Fix *fix : lmp->modify->get_fix_list()) {
    const bool moves = is_one_of(*fix, {"gcmc"});
    const bool probes = is_one_of(*fix, {"widom"}) && counts_inserted_atoms(lmp, variables, *fix);
    if ((moves && !has_full_energy(lmp, *fix, "FixGCMC:gcmc_exclusion_group:")) ||
        (probes && !has_full_energy(lmp, *fix, "FixWidom:widom_exclusion_group:")))
      throw Failure(title_of(*fix) + " would ignore the bias: add 'full_energy' to that fix");
    if (bias->thermo_energy == 0 && (moves || probes || utils::strmatch(fix->style, "/swap")))
      warn(title_of(*fix) + " ignores the bias under 'fix_modify energy no'");
  }
}

} // namespace gpucoord
