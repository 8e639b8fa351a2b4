#include "lammps/sampling_checks.h"

#include "lammps/atom_access.h"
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

// The width of the shortest stretch that holds all of a group's nearest images, from above, or
// infinite if no gap stands out as the group's outside. All in box lengths. Collective.
double compact_extent(const std::vector<double> &places, Communicator &ranks)
{
  constexpr int slices = 64;
  std::vector<double> filled(slices);
  for (const double u : places) filled[static_cast<int>((u - std::floor(u)) * slices) % slices] = 1;
  ranks.sum(filled.data(), slices);
  const auto is_filled = [](double count) { return count > 0; };
  std::rotate(filled.begin(), std::find_if(filled.begin(), filled.end(), is_filled), filled.end());
  std::vector<int> gaps(2);
  for (const double count : filled) {
    if (is_filled(count))
      gaps.push_back(0);
    else
      ++gaps.back();
  }
  std::sort(gaps.rbegin(), gaps.rend());
  const bool stands_out = gaps[0] >= slices / 2 - 1 || gaps[0] >= 2 * gaps[1] + slices / 16;
  return stands_out ? 1 - static_cast<double>(gaps[0]) / slices : HUGE_VAL;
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

void warn_if_split(LAMMPS *lmp, const std::string &who, const SitePart &centre, Communicator &ranks)
{
  Needs needs;
  needs.images = true;
  needs.ids = !centre.ids.empty();
  const Frame frame = AtomAccess(lmp, false).frame(needs);
  const Lattice lattice = Lattice::of(frame.box);
  std::vector<std::int64_t> ids;
  for_each_id(centre.ids, [&](std::int64_t id) { ids.push_back(id); });
  std::sort(ids.begin(), ids.end());
  std::vector<int> members;
  for (int i = 0; i < frame.atoms.count(); ++i)
    if (ids.empty() ? (frame.atoms.mask[i] & centre.bit) != 0
                    : std::binary_search(ids.begin(), ids.end(), frame.atoms.id[i]))
      members.push_back(i);
  for (int axis = 0; axis < 3; ++axis) {
    if (!frame.box.periodic[axis]) continue;
    std::vector<double> unwrapped; // In box lengths.
    unwrapped.reserve(members.size());
    for (const int i : members)
      unwrapped.push_back(dot(lattice.dual[axis], frame.atoms.position[i] - frame.box.lo) +
                          frame.atoms.image_flags(i)[axis]);

    const auto largest = [&](const auto &of) {
      double most = -HUGE_VAL;
      for (const double u : unwrapped) most = greater(most, of(u));
      return ranks.max(most);
    };
    const double top = largest([](double u) { return u; });
    const double extent = largest([&](double u) { return top - u; });
    if (extent > compact_extent(unwrapped, ranks) + 1e-9) {
      warn(lmp, who,
           centre.name() + " looks split across the " + "xyz"[axis] +
               " boundary. Its centre follows the image flags: check that they are set, or use "
               "'whole chain'");
      return;
    }
  }
}

} // namespace gpucoord
