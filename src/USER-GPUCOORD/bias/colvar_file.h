// A table in PLUMED's COLVAR format, whose first column is the time. It overwrites nothing.
#pragma once

#include "bias/file_ledger.h"
#include "core/arguments.h"

#include <fstream>
#include <optional>

namespace gpucoord {

struct PrintSettings {
  std::string file;
  int stride = 0; // Zero for no file.

  // Reads "print FILE N", if that comes next.
  bool read(Arguments &in);
};

class ColvarFile {
public:
  ColvarFile(std::string path, const std::vector<std::string> &columns);

  // Makes the first row extend the file, from the restart file of this step and time.
  void resume(std::int64_t step, double time);

  void write(const std::vector<double> &row, const Warn &warn);

private:
  void open(const Warn &warn);
  bool cut_back(const Warn &warn);

  std::string path_;
  std::string header_;
  std::ofstream stream_;
  std::int64_t resumed_step_ = -1;
  double resumed_time_ = 0;
  std::optional<double> last_kept_time_;
};

} // namespace gpucoord
