// Writes a DUMPMULTICOLVAR's or an OUTPUT_CLUSTER's file as PLUMED 2.9 does.
#pragma once

#include "core/box.h"
#include "plumed/translate/site_file.h"

#include <cstdio>

namespace gpucoord {

class SiteWriter {
public:
  // A file that is in the way gets PLUMED's name for a backup, unless it is continued.
  SiteWriter(SiteFile file, const std::string &path, bool continues);

  [[nodiscard]] const SiteFile &file() const { return file_; }
  [[nodiscard]] bool is_due(std::int64_t step) const { return step % file_.stride == 0; }

  // The engine may have moved on by the time of writing. The time is in PLUMED's unit.
  void hold(const Box &box, double time);
  void write() const;

private:
  void write_values() const;
  void write_indices(const std::vector<std::size_t> &members) const;
  void write_positions(const std::vector<std::size_t> &members) const;

  SiteFile file_;
  std::string path_;
  std::unique_ptr<std::FILE, int (*)(std::FILE *)> stream_;
  std::vector<HostArray> held_;
  Box box_;
  double time_ = 0;
};

} // namespace gpucoord
