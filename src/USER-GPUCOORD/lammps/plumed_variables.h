// The neighbour sums of a PLUMED input that we compute, as variables inside LAMMPS.
#pragma once

#include "lammps/bias_driver.h"
#include "lammps/colvar_handle.h"
#include "lammps/mpi_communicator.h"
#include "plumed/run/bias.h"

namespace gpucoord {

class PlumedVariables {
public:
  // Collective. It writes to the log what it takes over and what it leaves.
  PlumedVariables(LAMMPS_NS::LAMMPS *lmp, const std::string &who, const PlumedSettings &settings,
                  const PlumedInput &input, MpiCommunicator &ranks, bool prefer_device);

  // Before each run.
  void warn_of_fixed_atoms();

  // By its name in the file. Collective.
  LabelledVariable labelled(const std::string &label);

  Rewriting rewriting;
  std::vector<Combination> combinations; // One for each feed, and then for each export.
  Words costly;                          // The actions that stay, and may be slow.

private:
  LAMMPS_NS::LAMMPS *lmp_;
  std::string who_;
  bool prefer_device_;
  std::map<std::string, LabelledVariable> labelled_;
  std::map<std::string, Colvar> by_atom_;
  bool has_unreported_point_ = false;
};

} // namespace gpucoord
