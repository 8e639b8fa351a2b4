// Ties PLUMED's sessions to LAMMPS's runs and restart files, on all ranks alike.
#pragma once

#include "bias/plumed_session.h"
#include "lammps/at_finalize.h"
#include "lammps/bias_driver.h"
#include "lammps/mpi_communicator.h"

namespace gpucoord {

// Calls are collective, and need Communicator::guard.
class PlumedLife {
public:
  // The references must outlive it.
  PlumedLife(LAMMPS_NS::LAMMPS *lmp, const PlumedSettings &settings, const PlumedInput &input,
             MpiCommunicator &ranks, Warn warn);

  void restore(const RestartRecord &record);
  RestartRecord save();

  // A session that has only minimised is replaced at the first step. So minimising leaves nothing
  // in it, and the timestep may still be set.
  [[nodiscard]] bool needs_start(ForceCall call) const;
  [[nodiscard]] bool has_started() const { return started_; }
  void start(const Rewriting &rewriting, MdSystem system, MPI_Comm replicas);

  // On the first rank only.
  [[nodiscard]] PlumedSession &session() const { return *session_; }

  // Once for each force call.
  Occasion occasion_of(ForceCall call);
  void end_run();

private:
  [[nodiscard]] bool restarts() const;
  void finish() noexcept;

  LAMMPS_NS::LAMMPS *lmp_;
  const PlumedSettings &settings_;
  const PlumedInput &input_;
  MpiCommunicator &ranks_;
  Warn warn_;
  RestartRecord record_; // The last step and, until the start, the files to resume.
  bool started_ = false;
  bool stepped_ = false;
  double fingerprint_ = 0; // Of the atoms, when a run last started or ended.
  std::unique_ptr<PlumedSession> session_;
  AtFinalize finisher_;
};

} // namespace gpucoord
