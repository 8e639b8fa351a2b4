// The life of one PLUMED instance, from its start to its final jobs: each step enters its history
// once, and it is on disk whenever a run ends or a restart file is written.
#pragma once

#include "bias/restart_record.h"
#include "plumed/run/bias.h"
#include "plumed/run/files.h"
#include "plumed/run/history.h"
#include "plumed/run/snapshots.h"

#include <memory>

namespace gpucoord {

// Why forces are asked for.
enum class Occasion : std::uint8_t {
  trial,     // By a Monte Carlo move.
  minimiser, // A trial that has its rows, as with fix plumed.
  step,      // A step that PLUMED hasn't seen.
  resumed,   // The step at which the restart file was written, which its files have already.
  repeat,    // The last step again, at the start of a run.
  moved      // The same, but the atoms have been moved.
};

// The other ranks, if each has a PLUMED that takes a share of the work. They do as they are told,
// while this one does the `work`.
class PlumedHelpers {
public:
  PlumedHelpers() = default;
  PlumedHelpers(const PlumedHelpers &) = delete;
  PlumedHelpers &operator=(const PlumedHelpers &) = delete;
  virtual ~PlumedHelpers() = default;

  virtual void start(const PlumedInstance &own, const std::string &text, bool restarts,
                     const std::function<void()> &work) = 0;
  virtual void lead(const PlumedOrder &order, const std::function<void()> &work) = 0;
};

class PlumedSession {
public:
  struct Start {
    std::unique_ptr<PlumedInstance> instance;
    RestartRecord resumed;            // Empty for a new history.
    std::string talks_in_calculation; // The word of the input that does so, to other partitions.
    PlumedFiles::Rows rows;           // Of the session that this one replaces.
    PlumedHelpers *helpers = nullptr;
  };

  PlumedSession(const PlumedSettings &settings, Rewriting rewriting, MdSystem system, Start start,
                Warn warn);

  const PlumedBias::Wants &prepare(std::int64_t step);

  // `checkpoint_due` is set if a checkpoint is known to follow this step.
  PlumedBias::Outcome calculate(const PlumedBias::Given &given, Occasion occasion,
                                bool checkpoint_due);

  // Brings all files up to date. The marks then say how far they have got.
  void checkpoint();
  [[nodiscard]] std::vector<FileMark> marks() const;
  [[nodiscard]] const LastSlopes &last_slopes() const { return last_slopes_; }

  // One of these is the last call. The first runs the final jobs. The second is for a session that
  // has taken no step: it leaves the files as it found them, and hands on its rows.
  void finish();
  PlumedFiles::Rows discard(bool restarted);

private:
  using Order = PlumedOrder::Kind;

  void order(Order kind, std::int64_t argument = 0, const PlumedBias::Given *given = nullptr);
  template <class Work> void intact_unless_failed(const Work &work);
  void commit(bool checkpoint);
  void update(std::optional<std::int64_t> step, bool checkpoint);
  void resume_slopes(const std::vector<double> &values);
  PlumedBias::Outcome calculate_again(const PlumedBias::Given &given, Occasion occasion);
  [[nodiscard]] std::string obstacle_to_copy(Occasion occasion) const;
  PlumedBias::Outcome calculate_in_copy(const PlumedBias::Given &given, bool with_rows);
  bool can_write_rows();
  void write_rows();
  void update_strided(bool checkpoint);

  Warn warn_;
  SnapshotKeeper snapshots_; // It changes the input, so it comes before the history.
  std::string talks_in_calculation_;
  bool has_neighbor_list_ = false;
  PlumedHistory history_;
  PlumedFiles files_;
  PlumedHelpers *helpers_;
  std::shared_ptr<PlumedBias> bias_; // Its deleter tells the helpers.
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
