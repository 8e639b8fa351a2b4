// The engine interface: what the LAMMPS styles see of the host and CUDA engines.
#pragma once

#include "core/communicator.h"
#include "core/frame.h"
#include "core/pair_file.h"
#include "core/pair_term.h"
#include "core/settings.h"

#include <array>
#include <memory>
#include <vector>

namespace gpucoord {

// The value is always computed.
struct Request {
  bool gradient = false;
  bool virial = false; // Only with the gradient.
  bool counts = false;

  [[nodiscard]] bool covers(const Request &other) const
  {
    return (gradient || !other.gradient) && (virial || !other.virial) && (counts || !other.counts);
  }
};

// The same on every rank.
struct Result {
  double value = 0;
  std::array<double, virial_size> virial{}; // The sum over pairs of separation times gradient.
};

struct Report {
  const char *path = "";
  const char *remark = ""; // Why a preferred way could not be taken.
  bool mixed = false;
  double pairs = 0; // Visited, on all ranks.
  long builds = 0;
  std::size_t bytes = 0;      // On this rank, scratch included.
  std::size_t list_bytes = 0; // The part of that which holds tiles.
};

// A collective variable. Calls that can throw are collective, and need Communicator::guard.
class Variable {
public:
  Variable() = default;
  Variable(const Variable &) = delete;
  Variable &operator=(const Variable &) = delete;
  virtual ~Variable() = default;

  [[nodiscard]] virtual Needs needs() const = 0;
  [[nodiscard]] virtual Report report() const = 0;

  // Depends on nothing but the frame: what is kept from earlier calls is checked against it, or
  // against its leash.
  virtual Result evaluate(const Frame &frame, Request request) = 0;

  // These add what the last evaluation was asked for.
  virtual void add_gradient(double scale, const AtomArray &target) = 0;
  virtual void add_counts(const AtomArray &target) = 0;
};

// A few atoms by ID, for code that runs on the host while the atoms may not.
class Selection {
public:
  Selection() = default;
  Selection(const Selection &) = delete;
  Selection &operator=(const Selection &) = delete;
  virtual ~Selection() = default;

  // `ids` are sorted and the same on every rank, as are the vectors here.
  virtual void gather(const Frame &frame, const std::vector<std::int64_t> &ids,
                      std::vector<Vec3d> &positions) = 0;
  virtual void scatter(const std::vector<Vec3d> &amounts, const AtomArray &target) = 0;
};

// Makes variables on one kind of processor.
class Engine {
public:
  Engine() = default;
  Engine(const Engine &) = delete;
  Engine &operator=(const Engine &) = delete;
  virtual ~Engine() = default;

  virtual std::unique_ptr<Variable> coordination(const CoordinationSettings &settings,
                                                 Communicator &ranks) const = 0;
  virtual std::unique_ptr<Variable> listed_pairs(const CoordinationSettings &settings,
                                                 std::shared_ptr<const PairList> pairs,
                                                 Communicator &ranks) const = 0;
  virtual std::unique_ptr<Variable> distance(const DistanceSettings &settings,
                                             Communicator &ranks) const = 0;
  virtual std::unique_ptr<Selection> selection(Communicator &ranks) const = 0;
};

} // namespace gpucoord
