// The neighbour sums of a PLUMED input that we compute, as variables inside LAMMPS.
#pragma once

#include "lammps/colvar_handle.h"
#include "lammps/mpi_communicator.h"
#include "plumed/run/bias.h"

namespace gpucoord {

class PlumedVariables {
public:
  // Collective. It writes to the log what it takes over and what it leaves.
  PlumedVariables(LAMMPS_NS::LAMMPS *lmp, const std::string &who, const PlumedSettings &settings,
                  const PlumedInput &input, MpiCommunicator &ranks, bool prefer_device);

  // What is taken over depends on them.
  void require_same_boundaries();

  Rewriting rewriting;
  std::vector<Combination> combinations; // One for each feed.

private:
  LAMMPS_NS::LAMMPS *lmp_;
  std::string who_;
  bool was_periodic_;
  bool has_unreported_point_ = false;
};

} // namespace gpucoord
