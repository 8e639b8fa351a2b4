// One variable inside LAMMPS: its groups, its device, and its last evaluation. A compute owns it,
// and fixes and combinations share it.
#pragma once

#include "core/variable.h"
#include "lammps/atom_access.h"
#include "lammps/mpi_communicator.h"

#include <memory>
#include <optional>
#include <variant>

namespace gpucoord {

class Source {
public:
  using Settings = std::variant<CoordinationSettings, DistanceSettings>;

  // `who` starts its messages.
  Source(LAMMPS_NS::LAMMPS *lmp, std::string who, Settings settings);

  [[nodiscard]] bool is_length() const
  {
    return std::holds_alternative<DistanceSettings>(settings_);
  }
  // Whether a shift or a turn of all atoms would change it, because of a point or an axis.
  [[nodiscard]] bool is_tied_to_box() const;
  [[nodiscard]] double memory_usage() const;

  // Before each run. `prefer_device` is set for a /kk style.
  void init(bool prefer_device);

  // At the start of each run: logs the plan, and warns of what looks like a mistake.
  void setup();

  // Its compute is gone. A fix that still holds it gets an error, not a dangling pointer.
  void retire();

  // Evaluates, unless that has been done since the last expire().
  const Result &evaluate(Request request);

  // The atoms may have changed: within the leash, if there is one.
  void expire(const Leash &leash = {});

  // Evaluates afresh.
  bool has_no_pair_in_reach();

  // What the last evaluation's virial lacks if a point stays put in a changing box.
  std::array<double, virial_size> virial_of_point();

  void add_forces(double slope);
  void add_gradient(double scale, const AtomArray &target);
  void add_counts(const AtomArray &target);

private:
  template <class Work> void collectively(const Work &work);
  [[nodiscard]] GroupPair &groups();
  void find_groups();
  void make_variable();
  void log_plan();

  LAMMPS_NS::LAMMPS *lmp_;
  std::string who_;
  Settings settings_;
  MpiCommunicator ranks_;
  std::shared_ptr<const PairList> pairs_;
  AtomAccess access_;
  std::unique_ptr<Variable> variable_;
  bool prefer_device_ = false;
  bool on_gpu_ = false;
  bool device_chosen_ = false;
  bool retired_ = false;
  bool has_dynamic_group_ = false;
  const char *logged_path_ = nullptr; // Null until this run's plan is in the log.
  double run_stamp_ = 0;              // Tells one rerun from the next.
  std::vector<double> scratch_;
  Leash leash_;
  std::optional<Request> done_; // What result_ answers, unless it has expired.
  Result result_;
};

// A variable is a sum of these.
struct Term {
  std::shared_ptr<Source> source;
  double coefficient;
};

} // namespace gpucoord
