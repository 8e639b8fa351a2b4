// Tells whether a COMMITTOR asked for a stop in the last calculation.
//
// PLUMED's own flag can't: once raised, it stays raised for good. So each COMMITTOR gets a twin
// that reports to a file of ours.
#pragma once

#include "plumed/run/kernel.h"
#include "plumed/translate/input.h"

#include <fstream>

namespace gpucoord {

class PlumedStop {
public:
  // After PLUMED has read the input.
  void add_twins(const PlumedInput &input, const PlumedInstance &plumed);

  // Whether a twin has reported since the last call.
  bool asked();

private:
  std::vector<std::ifstream> reports_;
};

} // namespace gpucoord
