// What fix gpucoord keeps in a restart file. Every released version must stay readable.
#pragma once

#include "bias/restraint.h"

#include <vector>

namespace gpucoord {

struct RestartRecord {
  static constexpr int version = 1;
  static constexpr int plumed_code = 0;

  int bias_code = plumed_code; // Else a RestraintKind::restart_code.
  Work work;

  // Version 1 is 7 doubles: the version, the bias's code, the work, whether a step has been taken,
  // and that step's three parameters.
  [[nodiscard]] std::vector<double> write() const;
  static RestartRecord read(const char *bytes);
};

} // namespace gpucoord
