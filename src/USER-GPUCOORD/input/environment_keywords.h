// The keywords that say which reference environments a site is compared with.
#pragma once

#include "core/arguments.h"
#include "ops/environment.h"

namespace gpucoord {

class EnvironmentParser {
public:
  explicit EnvironmentParser(Arguments &arguments) : in_(arguments) {}

  // Reads the keyword's values. False if it is not one of these.
  bool read(const std::string &key);

  // Reads the files.
  void finish();

  [[nodiscard]] Switch default_switch() const;
  void require_reach(const Switch &function) const;

  std::vector<Reference> references;
  std::vector<std::string> groups; // By the kind of a point. Empty if there is only one kind.
  double sigma = 0;
  double sharpness = 100;

private:
  void read_lattice();
  void read_names();
  [[nodiscard]] Reference read_file(const std::string &file) const;
  void require_each_name() const;

  Arguments &in_;
  std::vector<std::string> files_;
  std::vector<std::string> names_; // As the groups.
};

} // namespace gpucoord
