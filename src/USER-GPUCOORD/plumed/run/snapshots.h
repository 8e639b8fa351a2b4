// The grids and states that a PLUMED input writes: files that hold all of a bias at one step.
#pragma once

#include "bias/file_ledger.h"
#include "plumed/translate/input.h"

#include <map>

namespace gpucoord {

struct PlumedSnapshot {
  std::size_t action;         // Its index in the input.
  std::string path;           // As a FileMark has it.
  std::string writer, reader; // The keywords that name it, and the file to resume from.
  std::int64_t stride;        // Zero if it is written at checkpoints only.
  bool is_series;             // The file keeps the earlier ones too.
  bool is_shared;             // The first walker writes it for all.

  [[nodiscard]] bool is_state() const { return reader == "STATE_RFILE"; }
};

// In the order of the input. A compressed series is left out, as nothing can be taken back from it.
std::vector<PlumedSnapshot> snapshots_of(const PlumedInput &input, const std::string &suffix);

// Sees to it that each checkpoint has the snapshots of its step, while a series gets only those
// that the input asks for.
class SnapshotKeeper {
public:
  // OPES writes its state either on a stride or at checkpoints. So this takes that stride out of
  // the input, and makes a checkpoint of each of its steps.
  SnapshotKeeper(PlumedInput &input, const std::string &suffix,
                 const std::vector<FileMark> &resumed);

  // Calls `update_plumed`, with whether PLUMED is to take it for a checkpoint. An extra update of a
  // step has no `step`.
  void update(std::optional<std::int64_t> step, bool checkpoint,
              const std::function<void(bool)> &update_plumed);

  // Of any output file.
  [[nodiscard]] FileMark mark(const std::string &path) const;

private:
  std::vector<PlumedSnapshot> snapshots_;
  std::map<std::string, std::string> last_of_series_; // By the file.
};

} // namespace gpucoord
