// What Colvars sees of LAMMPS: the proxy of fix colvars, with our errors and our files.
#pragma once

#include "colvars/run/appended_files.h"
#include "colvars/run/running_averages.h"
#include "core/box.h"

#include "colvarproxy_lammps.h"

#include <mpi.h>

#include <set>
#include <sstream>

namespace gpucoord {

// Does its work however the scope is left.
struct AtScopeEnd {
  std::function<void()> work;
  ~AtScopeEnd() { work(); }
};

class ColvarsProxy final : public colvarproxy_lammps {
public:
  ColvarsProxy(LAMMPS_NS::LAMMPS *lmp, Warn warn) : colvarproxy_lammps(lmp), files_(std::move(warn))
  {
  }

  void join(MPI_Comm replicas);

  void error(const std::string &message) override;
  void log(const std::string &message) override;
  [[nodiscard]] cvm::rvector position_distance(const cvm::atom_pos &from,
                                               const cvm::atom_pos &to) const override;
  int set_input_prefix(const std::string &prefix) override;
  std::ostream &output_stream(const std::string &name, std::string description) override;

  // Runs `work` with nothing written to the log.
  void quietly(const std::function<void()> &work);

  // Runs `work` quietly, on atoms of its own that leave no trace, as if on a run's first step.
  // Separations take their nearest images in this box, as ours do.
  void on_spare_atoms(const Box &box, const std::function<void()> &work);

  // Brings the open files up to this step, and returns their marks.
  std::string mark_files();

  // Takes any marks off the end of a restart record's state, and returns the rest.
  std::string_view resume_files(std::string_view state);

  // Takes a step, and returns the energy.
  double step();

private:
  void write_opes_files();
  void open_if_extended(const std::string &name, const std::string &description);
  std::string columns();

  AppendedFiles files_;
  RunningAverages averages_;
  bool is_quiet_ = false;
  bool has_replicas_ = false;
  std::optional<NearestImage> nearest_;
  std::string state_prefix_;
  std::set<std::string> has_first_step_; // Files that the job before has written that step to.
  std::string extended_columns_;
  std::ostringstream repeats_;
};

} // namespace gpucoord
