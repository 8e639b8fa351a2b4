// Where each colvar is evaluated.
#pragma once

#include "backend/backend.h"
#include "lammps/colvar_handle.h"
#include "lammps/mpi_communicator.h"

namespace gpucoord {

enum class Placement : std::uint8_t {
  cpu,
  gpu_with_copies, // The atoms are on the host.
  gpu_with_atoms   // KOKKOS keeps them there.
};

using Handles = std::vector<std::shared_ptr<ColvarHandle>>;

// Both are collective, and need Communicator::guard. Not for init(), where dynamic groups have no
// members yet.
std::vector<Placement> place(LAMMPS_NS::LAMMPS *lmp, const Handles &handles,
                             MpiCommunicator &ranks);
std::unique_ptr<Backend> make_backend(LAMMPS_NS::LAMMPS *lmp, Placement placement,
                                      MpiCommunicator &ranks);

} // namespace gpucoord
