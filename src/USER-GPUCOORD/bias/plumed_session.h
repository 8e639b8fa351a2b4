// The life of one PLUMED instance, from its start to its final jobs: each step enters its history
// once, and it is on disk whenever a run ends or a restart file is written.
#pragma once

#include "bias/plumed_bias.h"
#include "bias/plumed_files.h"
#include "bias/plumed_history.h"
#include "bias/restart_record.h"

#include <memory>

namespace gpucoord {

// Why forces are asked for.
enum class Occasion : std::uint8_t {
  trial,   // By a minimiser or a Monte Carlo move.
  step,    // A step that PLUMED hasn't seen.
  resumed, // The step at which the restart file was written, which its files have already.
  repeat,  // The last step again, at the start of a run.
  moved    // The same, but the atoms have been moved.
};

class PlumedSession {
public:
  PlumedSession(const PlumedSettings &settings, const Rewriting &rewriting, MdSystem system,
                LastSlopes resumed, Warn warn);

  const PlumedBias::Wants &prepare(std::int64_t step);

  // `checkpoint_due` is set if a checkpoint is known to follow this step.
  PlumedBias::Outcome calculate(const PlumedBias::Given &given, Occasion occasion,
                                bool checkpoint_due);

  // Brings all files up to date. The marks then say how far they have got.
  void checkpoint();
  [[nodiscard]] std::vector<FileMark> marks() const { return files_.marks(); }
  [[nodiscard]] const LastSlopes &last_slopes() const { return last_slopes_; }

  // One of these is the last call. The first runs the final jobs. The second is for a session that
  // has taken no step, and leaves the files as it found them.
  void finish();
  void discard(bool restarted);

private:
  template <class Work> void intact_unless_failed(const Work &work);
  void commit(bool checkpoint);
  void resume_slopes(const std::vector<double> &values);
  void write_rows();
  void update_strided(bool checkpoint);

  Warn warn_;
  PlumedHistory history_;
  PlumedFiles files_;
  std::unique_ptr<PlumedBias> bias_;
  LastSlopes last_slopes_;
  std::int64_t step_ = 0;
  std::optional<std::int64_t> last_step_; // In the history.
  // PLUMED checkpoints only within an update, and a second one would add a second hill. So a step's
  // update waits until it is known whether the run goes on.
  bool update_waits_ = false;
  bool checkpoint_due_ = false;
  bool checkpointed_ = true;
  bool intact_ = true;
};

} // namespace gpucoord
