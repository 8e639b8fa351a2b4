// Runs the oracle's systems through the engines, without LAMMPS.
#pragma once

#include "core/variable.h"
#include "support/compare.h"
#include "support/random_cases.h"

#include <gtest/gtest.h>

#include <ostream>

namespace engine_test {

using oracle::Answer;
using oracle::Dice;
using oracle::System;

struct Target {
  std::string name;
  std::string instruction_set; // Empty for the GPU.
  bool atoms_on_device = false;
  std::string keywords; // Appended to every coordination.

  [[nodiscard]] bool is_mixed() const { return keywords.find("mixed") != std::string::npos; }
  [[nodiscard]] bool wants_tiles() const { return keywords.find("tiles") != std::string::npos; }
};

std::ostream &operator<<(std::ostream &out, const Target &target);

// Each instruction set and the GPU, on each path.
std::vector<Target> all_targets();

enum class Shape : std::uint8_t { cubic, tilted, sheared, slab, tilted_wire, open };

// Random atoms in a box about `size` wide. The first `in_a` are in group A, and the last `in_b` in
// B. Molecules have about 30 atoms, and some atoms none.
System random_system(Dice &dice, int atoms, int in_a, int in_b, double size,
                     Shape shape = Shape::cubic);

// One variable, kept from one evaluation to the next.
class Subject {
public:
  Subject(const Target &target, std::string definition, const System &system);

  Answer evaluate(const System &system, gpucoord::Request request = {true, true, true});
  testing::AssertionResult matches_oracle(const System &system);
  [[nodiscard]] gpucoord::Report report() const { return variable_->report(); }

  // What the next frames claim that LAMMPS's bins are.
  gpucoord::Bins bins;
  std::vector<int> bin_of_atom;

  // What they promise. Only the first of them starts it.
  gpucoord::Leash leash;

private:
  Target target_;
  std::string definition_;
  gpucoord::Communicator ranks_;
  std::unique_ptr<gpucoord::Variable> variable_;
};

class EngineTest : public testing::TestWithParam<Target> {
protected:
  void SetUp() override;

  static testing::AssertionResult matches_oracle(const System &system,
                                                 const std::string &definition)
  {
    return Subject(GetParam(), definition, system).matches_oracle(system);
  }

  // The message of the failure, or an empty string.
  static std::string failure_of(const System &system, const std::string &definition);
};

#define FOR_ALL_TARGETS(suite)                                                                     \
  INSTANTIATE_TEST_SUITE_P(On, suite, testing::ValuesIn(all_targets()),                            \
                           testing::PrintToStringParamName())

} // namespace engine_test
