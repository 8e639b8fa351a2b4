// The keyword print: decides on which force calls a bias's numbers make a row of its file.
#pragma once

#include "bias/colvar_file.h"
#include "lammps/bias_driver.h"
#include "lammps/mpi_communicator.h"

namespace gpucoord {

// Calls are collective.
class ColvarPrinter {
public:
  ColvarPrinter(LAMMPS_NS::LAMMPS *lmp, const std::string &fix_id, const BiasDriver &driver,
                WarnOnce &warn);

  // Just after read_restart.
  void resume();

  // On each force call. If it returns true, take() must follow.
  bool is_due(ForceCall call);

  // The value and the slope of each compute, the energy, and the work if there is any. The row
  // waits for the next step, since rRESPA may ask for forces again in this one.
  void take(ForceCall call, const std::vector<double> &numbers);

  void flush();
  void end_run();

private:
  void note_atoms();

  LAMMPS_NS::LAMMPS *lmp_;
  WarnOnce &warn_;
  MpiCommunicator ranks_;
  int stride_;
  ColvarFile file_;
  LAMMPS_NS::bigint step_ = -1; // Of the last row.
  std::vector<double> row_;     // Empty unless one is waiting.
  double fingerprint_ = 0;      // Of the atoms, when a run last started or ended with a row.
};

} // namespace gpucoord
