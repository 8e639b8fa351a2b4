// Numbers that LAMMPS's equal-style variables give. Its failures are the same on all ranks.
#pragma once

#include "lammps.h"

#include <optional>
#include <string>
#include <vector>

namespace gpucoord {

class EqualVariables {
public:
  EqualVariables(LAMMPS_NS::LAMMPS *lmp, std::vector<std::string> names);

  [[nodiscard]] const std::vector<std::string> &names() const { return names_; }
  [[nodiscard]] const std::vector<double> &values() const { return values_; }

  void require_them() const;

  // Variables may be redefined before the next run, even one with 'pre no'.
  void forget_formulas() { reads_atoms_.reset(); }

  // Whether they may depend on atoms, forces or output, and not just on time and the box.
  [[nodiscard]] bool read_atoms();

  // In a force call, nobody else sees to it that the computes they use are current.
  void evaluate(bool in_force_call);

private:
  [[nodiscard]] int find(const std::string &name) const;

  LAMMPS_NS::LAMMPS *lmp_;
  std::vector<std::string> names_;
  std::vector<double> values_;
  std::optional<bool> reads_atoms_;
};

} // namespace gpucoord
