#include "lammps/leash_keeper.h"

#include "modify.h"
#include "neighbor.h"
#include "update.h"

#include <algorithm>
#include <atomic>
#include <cstring>

namespace gpucoord {
namespace {

using namespace LAMMPS_NS;

// Shared by all fixes, since several may drive one variable.
std::atomic<std::uint64_t> last_epoch{0};

// Some fixes do move atoms along with the forces, such as pimd and srd.
bool leaves_atoms_in_place(const Fix &fix)
{
  const std::string style = fix.style;
  constexpr const char *known[] = {"gpucoord", "langevin", "addforce", "setforce",
                                   "efield",   "spring",   "GROUP",    "OMP"};
  return std::find(std::begin(known), std::end(known), style.substr(0, style.find('/'))) !=
         std::end(known);
}

} // namespace

void LeashKeeper::init(const LAMMPS *lmp, const Fix *fix)
{
  using namespace FixConst;
  cut();
  skin_ = lmp->neighbor->skin;
  // KOKKOS may hold positions in float.
  trusted_ = std::strcmp(lmp->update->integrate_style, "verlet") == 0 && lmp->kokkos == nullptr;
  int hooks_in_between = POST_NEIGHBOR | PRE_FORCE | PRE_REVERSE | POST_FORCE;
  for (int k = 0; k < lmp->modify->nfix; ++k) {
    const Fix *other = lmp->modify->fix[k];
    if (other == fix) hooks_in_between &= ~POST_FORCE;
    if ((lmp->modify->fmask[k] & hooks_in_between) != 0 && !leaves_atoms_in_place(*other))
      trusted_ = false;
  }
}

void LeashKeeper::cut() { epoch_ = ++last_epoch; }

// LAMMPS has just found every atom within half the skin of its place at the last reneighbouring.
Leash LeashKeeper::next(const LAMMPS *lmp)
{
  const Neighbor &n = *lmp->neighbor;
  const bool always_checks =
      n.dist_check != 0 && n.every == 1 && n.delay <= 1 && n.build_once == 0 && n.includegroup == 0;
  if (!trusted_ || !always_checks) return {};
  if (n.ncalls != reneighbourings_ || lmp->update->ntimestep != last_step_ + 1) cut();
  reneighbourings_ = n.ncalls;
  last_step_ = lmp->update->ntimestep;
  return {epoch_, skin_ / 2, n.ago == 0};
}

} // namespace gpucoord
