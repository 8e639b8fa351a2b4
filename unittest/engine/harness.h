// Runs the oracle's systems through the engines, without LAMMPS.
#pragma once

#include "graph/engine.h"
#include "support/compare.h"
#include "support/order_oracle.h"
#include "support/random_cases.h"

#include <gtest/gtest.h>

#include <functional>
#include <ostream>

namespace engine_test {

using oracle::Answer;
using oracle::Dice;
using oracle::System;

// Where an MD program on a device keeps its atoms.
struct DeviceMemory {
  void *(*copy_of)(const void *from, std::size_t bytes);
  void (*read)(void *to, const void *from, std::size_t bytes);
  void (*release)(void *memory);
};

struct Target {
  std::string name;
  std::string keywords; // Appended to every coordination.
  std::function<std::unique_ptr<gpucoord::Backend>()> make_backend;
  std::function<std::string()> problem;   // Why it can't run here, if it can't.
  const DeviceMemory *atoms_in = nullptr; // Null for the host's.
  bool is_gpu = false;

  [[nodiscard]] bool is_staged() const { return name.find("staged") != std::string::npos; }
  [[nodiscard]] bool is_mixed() const { return keywords.find("mixed") != std::string::npos; }
  [[nodiscard]] bool wants_tiles() const { return keywords.find("tiles") != std::string::npos; }
};

std::ostream &operator<<(std::ostream &out, const Target &target);

// Each program that runs the suite has a targets.cpp of its own.
std::vector<Target> all_targets();

enum class Shape : std::uint8_t { cubic, tilted, sheared, slab, tilted_wire, open };

// Random atoms in a box about `size` wide. The first `in_a` are in group A, and the last `in_b` in
// B. Molecules have about 30 atoms, and some atoms none.
System random_system(Dice &dice, int atoms, int in_a, int in_b, double size,
                     Shape shape = Shape::cubic);

class Arrays;

struct Request {
  bool gradient = false;
  bool virial = false; // Only with the gradient.
  bool counts = false;
};

// A definition is a compute's words after its ID.
gpucoord::Colvar parse(const Target &target, const std::string &definition, const System &system);

// The last compute of a script, as the oracle of order parameters takes it.
gpucoord::Colvar parse_script(const Target &target, const std::string &script,
                              const System &system);

// An engine, kept from one evaluation to the next. Each colvar is an output, and so is any
// combination.
class Driver {
public:
  Driver(const Target &target, const std::vector<gpucoord::Colvar> &colvars,
         const std::vector<std::vector<gpucoord::Weighted>> &combinations = {},
         gpucoord::Communicator *ranks = nullptr);

  // The answer's gradient and virial are those of the whole bias, and its value is the first
  // output's. The values are read last, as a restraint does.
  Answer evaluate(const System &system, const std::vector<gpucoord::OutputAdjoint> &adjoints,
                  Request request);

  std::vector<double> estimate_pairs(const System &system);

  gpucoord::Engine *operator->() { return engine_.get(); }

  // What the next frames claim that LAMMPS's bins are.
  gpucoord::Bins bins;
  std::vector<int> bin_of_atom;

  bool steady = false; // What the next frames promise.
  int threads = 1;
  // When the gradient of the last bias is found ahead of this one.
  enum class Ahead : std::uint8_t { never, with_values, after_values };
  Ahead ahead = Ahead::never;

  // If this is set, forward() may put its all-reduce off, and this is called just before it.
  std::function<void()> before_pending_all_reduce;
  std::function<void()> before_backward;

private:
  gpucoord::Frame frame_of(const System &system, Arrays &arrays) const;

  const DeviceMemory *atoms_in_;
  gpucoord::Communicator one_rank_;
  std::unique_ptr<gpucoord::Engine> engine_;
};

// One variable. Asking for its counts changes how it is laid out, so that takes a second engine.
class Subject {
public:
  Subject(const Target &target, const std::string &definition, const System &system);

  Answer evaluate(const System &system, Request request = {true, true, false});
  testing::AssertionResult matches_oracle(const System &system);
  [[nodiscard]] gpucoord::Plan plan() { return plain->plan(0); }
  [[nodiscard]] long sorts() { return plain->counts().sorts; }

  void promise_steady_frames() { plain.steady = per_site.steady = true; }

  Driver plain;
  Driver per_site;

private:
  Subject(const Target &target, std::string definition, const gpucoord::Colvar &colvar);

  std::string definition_;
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
