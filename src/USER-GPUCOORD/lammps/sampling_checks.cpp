#include "lammps/sampling_checks.h"

#include "lammps/errors.h"

#include "group.h"
#include "modify.h"
#include "update.h"

#include <algorithm>

namespace gpucoord {

using LAMMPS_NS::Fix;
using LAMMPS_NS::LAMMPS;
using LAMMPS_NS::utils::strmatch;

namespace {

bool is_one_of(const Fix &fix, std::initializer_list<const char *> styles)
{
  const std::string style = fix.style;
  return std::any_of(styles.begin(), styles.end(),
                     [&](const char *start) { return style.rfind(start, 0) == 0; });
}

} // namespace

void check_order(LAMMPS *lmp, const Fix *bias, WarnOnce &warn)
{
  for (const Fix *fix : lmp->modify->get_fix_list()) {
    if (fix == bias) return;
    if (is_one_of(*fix, {"rigid"}))
      warn(std::string("define it before fix ") + fix->style + " " + fix->id +
           ", whose bodies otherwise miss the bias at the start of each run");
    if (is_one_of(*fix, {"shake", "rattle", "ilves"}))
      throw Failure(std::string("it must be defined before fix ") + fix->style + " " + fix->id +
                    ", whose constraints a later force would break");
  }
}

void check_run_style(const LAMMPS *lmp)
{
  if (std::string(lmp->update->integrate_style).rfind("verlet/split", 0) == 0)
    throw Failure("run_style verlet/split is not supported, since its steps can't be told from "
                  "Monte Carlo trials: use run_style verlet");
}

void check_scaled_fixes(LAMMPS *lmp, const Fix *bias, WarnOnce &warn)
{
  for (int k = 0; lmp->modify->fix[k] != bias; ++k) {
    const Fix &fix = *lmp->modify->fix[k];
    if ((lmp->modify->fmask[k] & LAMMPS_NS::FixConst::POST_FORCE) == 0 ||
        (fix.energy_global_flag != 0 && fix.thermo_energy != 0) ||
        is_one_of(fix, {"setforce", "enforce2d", "lineforce", "planeforce", "GROUP", "OMP", "GPU"}))
      continue;
    const std::string name = std::string("fix ") + fix.style + " " + fix.id;
    if (is_one_of(fix, {"langevin", "ttm", "qtb"}) && lmp->update->whichflag == 1)
      throw Failure("it must be defined before " + name +
                    ", since a bias on ENERGY would scale that thermostat's forces too");
    warn("a bias on ENERGY also scales any force of the earlier " + name +
         ", which has no part in ENERGY: define that fix later, or use 'fix_modify energy yes'");
  }
}

void warn_if_monte_carlo_is_blind(LAMMPS *lmp, const Fix *bias, WarnOnce &warn)
{
  for (const Fix *fix : lmp->modify->get_fix_list()) {
    const std::string name = std::string("fix ") + fix->style + " " + fix->id;
    const bool gcmc = strmatch(fix->style, "^gcmc");
    const bool inserts = gcmc || strmatch(fix->style, "^widom");
    // The flag is private, but with it these fixes make a group.
    const std::string group =
        gcmc ? "FixGCMC:gcmc_exclusion_group:" : "FixWidom:widom_exclusion_group:";
    if (inserts && lmp->group->find(group + fix->id) < 0)
      warn(name + " ignores the bias unless it has 'full_energy'");
    else if (bias->thermo_energy == 0 && (inserts || strmatch(fix->style, "/swap")))
      warn(name + " ignores the bias under 'fix_modify energy no'");
  }
}

} // namespace gpucoord
