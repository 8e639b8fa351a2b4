#include "lammps/kokkos_access.h"

#include "atom_kokkos.h"
#include "atom_masks.h"
#include "kokkos.h"
#include "nbin_kokkos.h"

namespace gpucoord::kokkos {
namespace {

using namespace LAMMPS_NS;

ExecutionSpace space(bool device) { return device ? Device : Host; }

template <class DualView> auto device_view(DualView &both)
{
  return both.template view<LMPDeviceType>();
}

template <class View> RealArray reals(const View &view)
{
  return {view.data(), sizeof *view.data() == sizeof(float)};
}

template <class View> AtomArray vectors(const View &view, int count)
{
  return {reals(view), count, static_cast<std::ptrdiff_t>(view.stride(0)),
          static_cast<std::ptrdiff_t>(view.stride(1)), true};
}

template <class DeviceType> bool try_bins(const NBin &source, Bins &bins)
{
  const auto *typed = dynamic_cast<const NBinKokkos<DeviceType> *>(&source);
  if (typed == nullptr) return false;
  bins.of_atom = typed->atom2bin.data();
  bins.known_atoms = static_cast<int>(typed->atom2bin.extent(0));
  bins.on_device = !std::is_same_v<DeviceType, LMPHostType>;
  return true;
}

// LAMMPS has renamed this setting. One of the two exists.
template <class Settings>
auto packs_on_host(const Settings &kokkos) -> decltype(+kokkos.forward_comm_legacy)
{
  return kokkos.forward_comm_legacy;
}
template <class Settings>
auto packs_on_host(const Settings &kokkos) -> decltype(+kokkos.forward_comm_classic)
{
  return kokkos.forward_comm_classic;
}

} // namespace

KokkosDevice device(const LAMMPS *lmp)
{
  const KokkosLMP &kokkos = *lmp->kokkos;
  KokkosDevice device;
  device.is_gpu = !std::is_same_v<LMPDeviceType, LMPHostType>;
#ifdef KOKKOS_ENABLE_CUDA
  device.is_cuda = std::is_same_v<LMPDeviceType, Kokkos::Cuda>;
#endif
  device.gpus_in_node = kokkos.ngpus;
  // LAMMPS may only assume that MPI is GPU-aware, so we rely on that just where it does.
  device.mpi_reaches_it =
      kokkos.gpu_aware_flag != 0 && kokkos.forward_comm_on_host == 0 && packs_on_host(kokkos) == 0;
  return device;
}

void fence() { Kokkos::fence(); }

void upload_type_masses(LAMMPS *lmp)
{
  if (lmp->atomKK->mass == nullptr) return;
  lmp->atomKK->k_mass.modify_host();
  lmp->atomKK->k_mass.template sync<LMPDeviceType>();
}

void sync_atoms(LAMMPS *lmp, Needs needs, bool to_device)
{
  const auto when = [](bool needed, auto mask) { return needed ? mask : 0; };
  lmp->atomKK->sync(space(to_device), X_MASK | MASK_MASK | when(needs.ids, TAG_MASK) |
                                          when(needs.molecules, MOLECULE_MASK) |
                                          when(needs.images, IMAGE_MASK) |
                                          when(needs.masses, TYPE_MASK | RMASS_MASK));
}

void sync_all_to_host(LAMMPS *lmp) { lmp->atomKK->sync(Host, ALL_MASK); }

void point_to_device(LAMMPS *lmp, Frame &frame)
{
  AtomKokkos &atom = *lmp->atomKK;
  Atoms &atoms = frame.atoms;
  atoms.position = vectors(device_view(atom.k_x), atom.nlocal);
  atoms.mask = device_view(atom.k_mask).data();
  atoms.id.data = device_view(atom.k_tag).data();
  atoms.molecule.data = device_view(atom.k_molecule).data();
  atoms.image.data = device_view(atom.k_image).data();
  atoms.type = device_view(atom.k_type).data();
  atoms.type_mass = reals(device_view(atom.k_mass));
  atoms.atom_mass = atom.rmass != nullptr ? reals(device_view(atom.k_rmass)) : RealArray{};
  frame.mpi_reaches_device = device(lmp).mpi_reaches_it;
#ifdef KOKKOS_ENABLE_CUDA
  frame.stream = Kokkos::Cuda().cuda_stream();
#endif
}

void point_to_bins(const NBin &source, Bins &bins)
{
  if (!try_bins<LMPDeviceType>(source, bins) && !try_bins<LMPHostType>(source, bins))
    bins.of_atom = nullptr;
}

void sync_forces(LAMMPS *lmp, bool to_device) { lmp->atomKK->sync(space(to_device), F_MASK); }

AtomArray device_forces(LAMMPS *lmp)
{
  return vectors(device_view(lmp->atomKK->k_f), lmp->atom->nlocal);
}

void forces_changed(LAMMPS *lmp, bool on_device)
{
  lmp->atomKK->modified(space(on_device), F_MASK);
}

} // namespace gpucoord::kokkos
