// Ties PLUMED's sessions to LAMMPS's runs and restart files, on all ranks alike.
#pragma once

#include "lammps/at_finalize.h"
#include "lammps/bias_driver.h"
#include "lammps/mpi_communicator.h"
#include "lammps/plumed_team.h"
#include "lammps/replica_link.h"
#include "plumed/run/session.h"

namespace gpucoord {

// Calls are collective, and need Communicator::guard.
class PlumedLife {
public:
  // The references must outlive it. `note` writes to the log.
  PlumedLife(LAMMPS_NS::LAMMPS *lmp, const PlumedSettings &settings, const PlumedInput &input,
             MpiCommunicator &ranks, Warn warn, Warn note);

  void restore(const RestartRecord &record);
  RestartRecord save();

  // A session that has only minimised is replaced at the first step. So minimising leaves nothing
  // in it, and the timestep may still be set.
  [[nodiscard]] bool needs_start(ForceCall call) const;
  [[nodiscard]] bool has_team() const { return team_ != nullptr; }
  [[nodiscard]] bool has_started() const { return started_; }
  void start(const Rewriting &rewriting, MdSystem system, ForceCall call);

  // A session may be used only in such work. `given` is for one that calculates.
  void on_first_rank(const std::function<void()> &work, const PlumedBias::Given *given = nullptr);
  [[nodiscard]] PlumedSession &session() const { return *session_; }

  // Once for each force call.
  Occasion occasion_of(ForceCall call);
  void end_run();

private:
  void form_team(const Rewriting &rewriting, const MdSystem &system);
  void choose_history(const PlumedInput &input);
  void open_session(Rewriting rewriting, MdSystem system);
  void finish() noexcept;

  LAMMPS_NS::LAMMPS *lmp_;
  const PlumedSettings &settings_;
  const PlumedInput &input_;
  MpiCommunicator &ranks_;
  Warn warn_, note_;
  std::unique_ptr<ReplicaLink> replicas_;
  RestartRecord record_; // The last step and, until the first one, the files to resume.
  bool has_record_ = false;
  bool resumes_ = false; // From the record. It is chosen at the first start.
  bool started_ = false;
  bool has_sought_team_ = false;
  bool is_provisional_ = false; // The session is only for a minimiser.
  bool has_ended_run_ = false;
  bool stepped_ = false;
  double fingerprint_ = 0;           // Of the atoms, when a run last started or ended.
  std::unique_ptr<PlumedTeam> team_; // Null unless the ranks share PLUMED's work.
  std::unique_ptr<PlumedSession> session_;
  AtFinalize finisher_;
};

} // namespace gpucoord
