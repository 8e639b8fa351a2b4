#include "lammps/internals.h"

#include "lammps/kokkos_access.h"

#include "RIGID/fix_rigid.h"
#include "atom.h"
#include "fix_nh.h"
#include "force.h"
#include "nbin.h"
#include "neigh_list.h"
#include "neighbor.h"
#include "npair.h"
#include "pair.h"
#include "respa.h"
#include "update.h"

namespace gpucoord::internals {
namespace {

using namespace LAMMPS_NS;

// LAMMPS keeps the length of atom2bin protected.
struct BinInternals : NBin {
  static int capacity(const NBin &bins) { return bins.*&BinInternals::maxatom; }
};

// LAMMPS keeps the keyword 'fixedpoint' and the coupling protected. Its code for 'iso' is zero.
struct BarostatInternals : FixNH {
  static bool is_isotropic(const FixNH &barostat)
  {
    return barostat.*&BarostatInternals::pstyle == 0;
  }

  static Vec3d fixed_point(const FixNH &barostat)
  {
    const double *place = barostat.*&BarostatInternals::fixedpoint;
    return {place[0], place[1], place[2]};
  }
};

struct RigidInternals : FixRigid {
  static std::optional<double> first_target(const FixRigid &fix)
  {
    if (fix.*&RigidInternals::tstat_flag == 0 && fix.*&RigidInternals::langflag == 0) return {};
    return fix.*&RigidInternals::t_start;
  }
};

Respa *respa_of(const LAMMPS *lmp) { return dynamic_cast<Respa *>(lmp->update->integrate); }

} // namespace

// Found through the lists of other styles: a request of our own would allocate for each atom.
Bins bins(const LAMMPS *lmp)
{
  const Neighbor &neighbor = *lmp->neighbor;
  if (neighbor.style != Neighbor::BIN || neighbor.includegroup != 0) return {};
  for (int k = 0; k < neighbor.nlist; ++k) {
    const NPair *builder = neighbor.lists[k] != nullptr ? neighbor.lists[k]->np : nullptr;
    const NBin *nb = builder != nullptr ? builder->nb : nullptr;
    if (nb == nullptr || nb->last_bin < 0 || nb->mbins <= 0) continue;
    Bins bins{{nb->nbinx, nb->nbiny, nb->nbinz},
              {nb->mbinxlo, nb->mbinylo, nb->mbinzlo},
              {nb->mbinx, nb->mbiny, nb->mbinz},
              nb->atom2bin,
              BinInternals::capacity(*nb)};
#ifdef LMP_KOKKOS
    if (nb->kokkos != 0 && lmp->kokkos != nullptr) kokkos::point_to_bins(*nb, bins);
#endif
    bins.known_atoms = bins.of_atom != nullptr ? lesser(bins.known_atoms, lmp->atom->nlocal) : 0;
    bins.fresh = neighbor.ago == 0;
    bins.filling = neighbor.ncalls + neighbor.lastcall;
    return bins;
  }
  return {};
}

std::optional<Vec3d> fixed_point(Fix &fix)
{
  const auto *barostat = dynamic_cast<const FixNH *>(&fix);
  if (barostat == nullptr) return {};
  return BarostatInternals::fixed_point(*barostat);
}

bool is_isotropic_barostat(const Fix &fix)
{
  const auto *barostat = dynamic_cast<const FixNH *>(&fix);
  return barostat != nullptr && BarostatInternals::is_isotropic(*barostat);
}

std::optional<double> first_target_of_rigid(const Fix &fix)
{
  // NOLINTNEXTLINE(*-static-cast-downcast): LAMMPS may lack RIGID, and so this class's type info
  return RigidInternals::first_target(static_cast<const FixRigid &>(fix));
}

std::optional<PairTail> pair_tail(const LAMMPS *lmp)
{
  const Pair *pair = lmp->force->pair;
  if (pair == nullptr || pair->tail_flag == 0) return {};
  return PairTail{pair->etail, pair->ptail};
}

int respa_levels(const LAMMPS *lmp)
{
  const Respa *respa = respa_of(lmp);
  return respa != nullptr ? respa->nlevels : 0;
}

void load_respa_forces(LAMMPS *lmp, int level)
{
  if (Respa *respa = respa_of(lmp)) respa->copy_flevel_f(level);
}

void store_respa_forces(LAMMPS *lmp, int level)
{
  if (Respa *respa = respa_of(lmp)) respa->copy_f_flevel(level);
}

} // namespace gpucoord::internals
