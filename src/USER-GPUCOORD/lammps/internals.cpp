#include "lammps/internals.h"

#include "lammps/kokkos_access.h"

#include "atom.h"
#include "fix_nh.h"
#include "nbin.h"
#include "neigh_list.h"
#include "neighbor.h"
#include "npair.h"
#include "respa.h"
#include "update.h"

namespace gpucoord::internals {
namespace {

using namespace LAMMPS_NS;

// LAMMPS keeps the length of atom2bin protected.
struct BinInternals : NBin {
  static int capacity(const NBin &bins) { return bins.*&BinInternals::maxatom; }
};

// LAMMPS keeps the value of the keyword 'fixedpoint' protected.
struct BarostatInternals : FixNH {
  static Vec3d fixed_point(const FixNH &barostat)
  {
    const double *place = barostat.*&BarostatInternals::fixedpoint;
    return {place[0], place[1], place[2]};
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
