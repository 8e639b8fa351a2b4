// Holds a running LAMMPS to the oracle at every force call, trials and line searches included.
#pragma once

#include "lammps/simulation.h"

#include <optional>

namespace lammps_test {

// Defines compute cK and fix bK, a linear bias, for each definition, between two fixes of its own
// that see the forces before and after. The simulation must not run once it is gone.
class Watcher {
public:
  // Of one force call.
  struct Outcome {
    std::vector<double> forces, energies, virial;
  };

  // `level` is rRESPA's, from 1; 0 for the outermost. A fix in front keeps the biases from starting
  // early. So with a `model`, from a watcher of the same run, there is none, and each call must end
  // as it did there.
  // If the model is empty, only the values and the virial are checked, against the oracle.
  Watcher(const Simulation &simulation, std::vector<std::string> definitions, int level = 0,
          const std::optional<std::vector<Outcome>> &model = {});

  // Also checks the computes' output at the end of every few steps. Define it after other fixes.
  void watch_output() const;

  [[nodiscard]] const std::vector<Outcome> &outcomes() const { return outcomes_; }
  [[nodiscard]] int force_calls() const { return static_cast<int>(outcomes_.size()); }
  [[nodiscard]] int virial_calls() const { return virial_calls_; }

  void before_biases();
  void after_biases(bool with_virial);
  void end_of_step();
  [[nodiscard]] int level() const { return level_; }

private:
  void expect(const testing::AssertionResult &verdict);
  void expect_as_model(const Outcome &got);
  [[nodiscard]] Outcome outcome(bool with_virial) const;

  const Simulation &simulation_;
  std::vector<std::string> definitions_;
  int level_;
  bool is_in_front_;
  std::vector<Outcome> model_;
  std::vector<Outcome> outcomes_;
  std::vector<double> forces_before_;
  int virial_calls_ = 0;
  bool failed_ = false;
};

} // namespace lammps_test
