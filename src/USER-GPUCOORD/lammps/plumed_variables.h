// The neighbour sums of a PLUMED input that we compute, as variables inside LAMMPS.
#pragma once

#include "bias/plumed_bias.h"
#include "lammps/colvar_handle.h"
#include "lammps/mpi_communicator.h"

namespace gpucoord {

struct PlumedVariables {
  // Collective. It writes to the log what it takes over and what it leaves.
  PlumedVariables(LAMMPS_NS::LAMMPS *lmp, const std::string &who, const PlumedSettings &settings,
                  const PlumedInput &input, MpiCommunicator &ranks, bool prefer_device);

  Rewriting rewriting;
  std::vector<Combination> combinations; // One for each feed.
};

} // namespace gpucoord
