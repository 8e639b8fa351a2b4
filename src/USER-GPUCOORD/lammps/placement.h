// Where each colvar is evaluated.
#pragma once

#include "device/backend.h"
#include "lammps/colvar_handle.h"
#include "lammps/mpi_communicator.h"

namespace gpucoord {

enum class Placement : std::uint8_t {
  cpu,
  gpu_with_copies, // The atoms are on the host.
  gpu_with_atoms,  // KOKKOS keeps them there. These two are the CUDA backend's.
  kokkos           // The Kokkos backend, wherever KOKKOS keeps them.
};

inline bool reads_kokkos_views(Placement placement)
{
  return placement == Placement::gpu_with_atoms || placement == Placement::kokkos;
}

// As the keyword `device` has it.
inline const char *device_name(Placement placement)
{
  return placement == Placement::cpu ? "cpu" : placement == Placement::kokkos ? "kokkos" : "gpu";
}

using Handles = std::vector<std::shared_ptr<ColvarHandle>>;

// These are collective, and need Communicator::guard. Not for init(), where dynamic groups have no
// members yet.
std::vector<Placement> place(LAMMPS_NS::LAMMPS *lmp, const Handles &handles,
                             MpiCommunicator &ranks);
std::unique_ptr<Backend> make_backend(LAMMPS_NS::LAMMPS *lmp, Placement placement,
                                      MpiCommunicator &ranks);

// For work on the atoms that KOKKOS keeps on a GPU: the CPU, if no backend can read them there.
Placement place_with_atoms(LAMMPS_NS::LAMMPS *lmp, MpiCommunicator &ranks);

} // namespace gpucoord
