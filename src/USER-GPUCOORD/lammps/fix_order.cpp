#include "lammps/fix_order.h"

#include "lammps/other_fixes.h"

#include "atom.h"
#include "comm.h"

#include <numeric>

namespace gpucoord {
namespace {

using namespace LAMMPS_NS;

bool needs_all_forces(const Fix &fix)
{
  const bool constrains =
      is_one_of(fix, {"shake", "rattle", "ilves", "rigid", "poems", "filter/corotate"});
  const bool heats = is_one_of(fix, {"langevin", "ttm", "qtb"});
  // These read the pressure in their set-up or along with the forces.
  const bool presses = is_one_of(fix, {"npt", "nph", "tgnpt", "msst", "qbmsst", "press/langevin"});
  return constrains || heats || presses || is_one_of(fix, {"neb", "pimd", "pafi", "grem"});
}

// `from` has the old index for each new one.
void permute_fixes(LAMMPS *lmp, const std::vector<int> &from)
{
  Modify &modify = *lmp->modify;
  const std::vector<Fix *> fixes(modify.fix, modify.fix + modify.nfix);
  const std::vector<int> hooks(modify.fmask, modify.fmask + modify.nfix);
  std::vector<int> to(from.size());
  for (int k = 0; k < modify.nfix; ++k) {
    modify.fix[k] = fixes[from[k]];
    modify.fmask[k] = hooks[from[k]];
    to[from[k]] = k;
  }
  // The atoms know by index, and in order, which fixes keep data on them.
  Atom &atom = *lmp->atom;
  for (const auto &[first, count] : {std::pair(atom.extra_grow, atom.nextra_grow),
                                     std::pair(atom.extra_restart, atom.nextra_restart),
                                     std::pair(atom.extra_border, atom.nextra_border)}) {
    std::transform(first, first + count, first, [&](int index) { return to[index]; });
    std::sort(first, first + count);
  }
}

} // namespace

FixOrder::FixOrder(LAMMPS *lmp, const Fix *bias, bool scales_forces)
    : lmp_(lmp), bias_(bias), scales_forces_(scales_forces)
{
  for (Fix **fix = lmp->modify->fix; *fix != bias; ++fix) earlier_lines_.insert((*fix)->id);
}

bool FixOrder::must_follow(int index) const
{
  const Fix &fix = *lmp_->modify->fix[index];
  if (needs_all_forces(fix)) return true;
  const bool acts = (lmp_->modify->fmask[index] & FixConst::POST_FORCE) != 0;
  // The GPU package adds the pair style's forces through a fix. The others add no force.
  return scales_forces_ && acts && !counts_in_energy(fix) &&
         !is_one_of(fix, {"GPU", "GROUP", "store/force"});
}

bool FixOrder::arrange(const std::string &who) const
{
  Fix **fixes = lmp_->modify->fix;
  int place = 0;
  while (fixes[place] != bias_ && !must_follow(place)) ++place;
  if (fixes[place] != bias_ && lmp_->comm->me == 0)
    utils::logmesg(lmp_, who + ": acts ahead of " + title_of(*fixes[place]) + "\n");

  std::vector<int> from(lmp_->modify->nfix);
  std::iota(from.begin(), from.end(), 0);
  const auto turn = [&](int k) {
    const bool must_precede = scales_forces_ && counts_in_energy(*fixes[k]) &&
                              !needs_all_forces(*fixes[k]) &&
                              earlier_lines_.count(fixes[k]->id) != 0;
    return std::pair(must_precede ? 0 : fixes[k] == bias_ ? 1 : 2, k);
  };
  std::sort(from.begin() + place, from.end(), [&](int a, int b) { return turn(a) < turn(b); });
  if (std::is_sorted(from.begin(), from.end())) return false;
  permute_fixes(lmp_, from);
  return true;
}

} // namespace gpucoord
