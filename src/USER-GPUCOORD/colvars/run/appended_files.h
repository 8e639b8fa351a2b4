// The files to which Colvars adds rows. It starts each anew in every job, and keeps one backup. A
// resumed job instead takes them back to its state's step, and goes on with them.
#pragma once

#include "bias/file_ledger.h"

#include <map>
#include <optional>
#include <string_view>

namespace gpucoord {

class AppendedFiles {
public:
  struct Request {
    std::string path;
    std::string description; // Colvars' words for the kind of file.
    std::string columns;     // The line that heads its rows, if it is the variables' trajectory.
    std::int64_t step;       // Of the state.
  };

  explicit AppendedFiles(Warn warn) : warn_(std::move(warn)) {}

  // How far the files have got, to follow Colvars' state in a restart record, where fix colvars
  // ignores it. The open ones must have been flushed. The `notes` go along.
  [[nodiscard]] std::string marks(const std::vector<std::string> &open_paths,
                                  const std::string &notes) const;

  // Takes what marks() added to this state, if anything, and returns the rest.
  std::string_view resume_from_record(std::string_view state, std::string &notes);

  // `is_own` unless the state belongs to files of another prefix.
  void resume_from_state_file(bool is_own);

  [[nodiscard]] bool is_resumed() const { return is_resumed_; }

  // Before Colvars first opens a file. If the file is to be extended, returns the step of its last
  // row, or -1 if that isn't known.
  std::optional<std::int64_t> take_back(const Request &request);

private:
  Warn warn_;
  bool is_resumed_ = false;
  bool goes_by_steps_ = false;            // The state has no marks.
  std::map<std::string, FileMark> marks_; // Of the files that this job has yet to open.
};

} // namespace gpucoord
