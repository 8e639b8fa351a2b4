// The output files of one PLUMED instance. PLUMED has no way to list them, and many have default
// names, so they are found among the files that this process has open.
#pragma once

#include "bias/file_ledger.h"

#include <fstream>
#include <map>
#include <set>

namespace gpucoord {

// Whether this process has the file open for writing.
bool is_being_written(const std::string &path);

// Where PLUMED moves a file that is in the way. It takes the first number that is free.
std::string backup_of(const std::string &path, int number);

// Cuts a file that this process is writing, so that its next output follows on.
void cut_open_file(const std::string &path, std::uint64_t length);

// What `work` writes to the screen, or to a file that is open already, is lost.
void without_output(const std::function<void()> &work);

// Each of these files that `start` opens afresh gets its rows back.
void keeping_rows(const std::vector<std::string> &files, const std::function<void()> &start);

// What this process goes on to write to these files is lost.
void mute_open_files(const std::vector<std::string> &files);

class PlumedFiles {
public:
  // Files that are gone from their folder, by the path that they had.
  using Rows = std::map<std::string, std::ifstream>;

  // The files that `start` leaves open for writing, but for the log, are PLUMED's. One that can be
  // read too, as an xtc file can, counts only if it is among `row_files`.
  void watch(const std::function<void()> &start, const std::string &log,
             const std::vector<std::string> &row_files);

  static void flush();

  // One that has been renamed meanwhile, as by another walker, is left out.
  [[nodiscard]] std::vector<std::string> open_paths() const;

  // Takes back the rows that `write` adds to these files, unless they are a file's first.
  void without_rows(const std::vector<std::string> &files,
                    const std::function<void()> &write) const;

  // For rows that a forked process writes, which can't tell that their header is there already.
  void without_second_header(const std::vector<std::string> &files,
                             const std::function<void()> &write);

  // For an instance that has ended without a step: removes the files that it left empty, and puts
  // back those that it had moved out of their way. Those of `files` that have rows are taken out.
  [[nodiscard]] Rows undo_start(const std::vector<std::string> &files) const;

  // For the next instance, before it has written anything.
  static void put_back(Rows rows);

private:
  [[nodiscard]] std::map<std::string, std::uint64_t>
  lengths_of(const std::vector<std::string> &files) const;

  std::vector<std::string> paths_;
  std::set<std::string> have_header_;
};

} // namespace gpucoord
