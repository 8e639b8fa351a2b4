// Holds a running LAMMPS to the oracle at every force call, trials and line searches included.
#pragma once

#include "lammps/simulation.h"

namespace lammps_test {

// Defines compute cK and fix bK, a linear bias, for each definition, between two fixes of its own
// that see the forces before and after. The simulation must not run once it is gone.
class Watcher {
public:
  // `level` is rRESPA's, from 1; 0 for the outermost.
  Watcher(const Simulation &simulation, std::vector<std::string> definitions, int level = 0);

  // Also checks the computes' output at the end of every few steps. Define it after other fixes.
  void watch_output() const;

  [[nodiscard]] int force_calls() const { return force_calls_; }
  [[nodiscard]] int virial_calls() const { return virial_calls_; }

  void before_biases();
  void after_biases(bool with_virial);
  void end_of_step();
  [[nodiscard]] int level() const { return level_; }

private:
  void expect(const testing::AssertionResult &verdict);

  const Simulation &simulation_;
  std::vector<std::string> definitions_;
  int level_;
  std::vector<double> forces_before_;
  int force_calls_ = 0;
  int virial_calls_ = 0;
  bool failed_ = false;
};

} // namespace lammps_test
