// The output files of one PLUMED instance. PLUMED has no way to list them, and many have default
// names, so they are found among the files that this process has open.
#pragma once

#include "bias/file_ledger.h"

namespace gpucoord {

// Whether this process has the file open for writing.
bool is_being_written(const std::string &path);

// Where PLUMED moves a file that is in the way. It takes the first number that is free.
std::string backup_of(const std::string &path, int number);

class PlumedFiles {
public:
  // The files that `start` leaves open for writing, but for the log, are PLUMED's.
  void watch(const std::function<void()> &start, const std::string &log);

  static void flush();

  // One that has been renamed meanwhile, as by another walker, is left out.
  [[nodiscard]] std::vector<FileMark> marks() const;

  // Takes back the rows that `write` adds to these files, unless they are a file's first.
  void without_rows(const std::vector<std::string> &files,
                    const std::function<void()> &write) const;

  // For an instance that has ended without a step: removes the files that it left empty, and puts
  // back those that it had moved out of their way.
  void undo_start() const;

private:
  std::vector<std::string> paths_;
};

} // namespace gpucoord
