// Colvars' state leaves out the windows of its running averages, and their files count the steps of
// one job. With this, a resumed job goes on with both.
#pragma once

#include <cstdint>
#include <ostream>
#include <string>

namespace gpucoord {

class RunningAverages {
public:
  // As text, for a restart file.
  [[nodiscard]] std::string save() const;
  void restore(const std::string &text);

  // After each step. Colvars makes its windows in the first.
  void fill_windows();

  // Makes the steps that Colvars writes to this file count from the first job's start.
  void continue_steps(std::ostream &file) const;

private:
  std::int64_t earlier_steps_ = 0;
  std::string windows_; // Until they have been filled.
};

} // namespace gpucoord
