// What fix gpucoord keeps in a restart file. Every released version must stay readable.
#pragma once

#include "bias/file_ledger.h"
#include "bias/restraint.h"

#include <vector>

namespace gpucoord {

// What pushed the atoms on the last step. A resumed bias has that step's hills too, so it would
// push them a little differently.
struct LastSlopes {
  std::uint64_t input_digest = 0;
  std::vector<double> values, slopes;
};

struct RestartRecord {
  static constexpr int version = 3;
  static constexpr int plumed_code = 0;

  int bias_code = plumed_code; // Else a RestraintKind::restart_code.
  Work work;
  std::int64_t last_step = -1; // That the files have, if any.
  std::vector<FileMark> files{};
  LastSlopes last_slopes{};
  std::optional<std::string> suffix{}; // Of the files' partition. Unknown before version 3.

  // Version 1 is 7 doubles: the version, the bias's code, the work, whether a step has been taken,
  // and that step's three parameters. Version 2 goes on with 64-bit integers: the last step, the
  // number of files, and for each its length, digest, inode, snapshot flag and the size of its
  // path, then that path. Next come the input's digest, the number of variables, and the value and
  // slope of each as doubles. Version 3 adds the suffix ("?" if it is unknown) and then each file's
  // contents, each after its size.
  [[nodiscard]] std::string write() const;
  static RestartRecord read(const char *bytes);
};

} // namespace gpucoord
