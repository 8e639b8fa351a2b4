// All that the package needs of LAMMPS's KOKKOS. Only kokkos_access.cpp includes its headers.
#pragma once

#include "lammps/atom_access.h"

namespace LAMMPS_NS {
class NBin;
} // namespace LAMMPS_NS

namespace gpucoord::kokkos {

KokkosDevice device(const LAMMPS_NS::LAMMPS *lmp);
void fence();

void upload_type_masses(LAMMPS_NS::LAMMPS *lmp);
void sync_atoms(LAMMPS_NS::LAMMPS *lmp, Needs needs, bool to_device);
void sync_all_to_host(LAMMPS_NS::LAMMPS *lmp);
void point_to_device(LAMMPS_NS::LAMMPS *lmp, Frame &frame);
void point_to_bins(const LAMMPS_NS::NBin &source, Bins &bins);

void sync_forces(LAMMPS_NS::LAMMPS *lmp, bool to_device);
AtomArray device_forces(LAMMPS_NS::LAMMPS *lmp);
void forces_changed(LAMMPS_NS::LAMMPS *lmp, bool on_device);

} // namespace gpucoord::kokkos
