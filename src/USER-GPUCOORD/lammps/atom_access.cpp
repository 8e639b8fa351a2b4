#include "lammps/atom_access.h"

#include "lammps/internals.h"
#include "lammps/kokkos_access.h"

#include "atom.h"
#include "comm.h"
#include "domain.h"

namespace gpucoord {
namespace {

using namespace LAMMPS_NS;

// Calls use() in a KOKKOS run. Other builds never reach it, so they link without kokkos_access.cpp.
template <class Use>
void with_kokkos([[maybe_unused]] const LAMMPS *lmp, [[maybe_unused]] const Use &use)
{
#ifdef LMP_KOKKOS
  if (lmp->kokkos != nullptr) use();
#endif
}

AtomArray host_array(double **rows, int count)
{
  return {{rows != nullptr ? rows[0] : nullptr, false}, count};
}

} // namespace

KokkosDevice kokkos_device(const LAMMPS *lmp)
{
  KokkosDevice device;
  with_kokkos(lmp, [&] { device = kokkos::device(lmp); });
  return device;
}

bool AtomAccess::is_synced_by_lammps(const LAMMPS *lmp)
{
  bool by_lammps = lmp->kokkos != nullptr;
  with_kokkos(lmp, [&] { by_lammps = false; });
  return by_lammps;
}

void AtomAccess::wait_for_device(const LAMMPS *lmp)
{
  with_kokkos(lmp, [] { kokkos::fence(); });
}

void AtomAccess::bring_all_to_host(LAMMPS *lmp)
{
  with_kokkos(lmp, [&] { kokkos::sync_all_to_host(lmp); });
}

void AtomAccess::bring_forces_to_host(LAMMPS *lmp)
{
  with_kokkos(lmp, [&] { kokkos::sync_forces(lmp, false); });
}

void AtomAccess::init() const
{
  if (on_device_) with_kokkos(lmp_, [&] { kokkos::upload_type_masses(lmp_); });
}

Box AtomAccess::box() const
{
  const Domain &d = *lmp_->domain;
  const double tilt = d.triclinic != 0 ? 1 : 0;
  return {{d.boxlo[0], d.boxlo[1], d.boxlo[2]},
          {{d.xprd, 0, 0}, {tilt * d.xy, d.yprd, 0}, {tilt * d.xz, tilt * d.yz, d.zprd}},
          {d.xperiodic != 0, d.yperiodic != 0, d.zperiodic != 0 && d.dimension == 3}};
}

void AtomAccess::sync(Needs needs) const
{
  with_kokkos(lmp_, [&] { kokkos::sync_atoms(lmp_, needs, on_device_); });
}

Frame AtomAccess::frame(Needs needs) const
{
  const Atom &atom = *lmp_->atom;
  Frame frame{{host_array(atom.x, atom.nlocal),
               atom.mask,
               {atom.tag, sizeof(tagint) == 8},
               {atom.molecule, sizeof(tagint) == 8},
               {atom.image, sizeof(imageint) == 8},
               atom.type,
               atom.ntypes,
               {atom.mass},
               {atom.rmass}},
              box(),
              internals::bins(lmp_)};
  frame.threads = lmp_->comm->nthreads;
  sync(needs);
  if (on_device_) with_kokkos(lmp_, [&] { kokkos::point_to_device(lmp_, frame); });
  return frame;
}

AtomArray AtomAccess::forces() const
{
  AtomArray array = host_array(lmp_->atom->f, lmp_->atom->nlocal);
  with_kokkos(lmp_, [&] {
    kokkos::sync_forces(lmp_, on_device_);
    if (on_device_) array = kokkos::device_forces(lmp_);
  });
  return array;
}

void AtomAccess::forces_changed() const
{
  with_kokkos(lmp_, [&] { kokkos::forces_changed(lmp_, on_device_); });
}

} // namespace gpucoord
