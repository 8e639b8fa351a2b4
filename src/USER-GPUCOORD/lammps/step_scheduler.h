// What all our computes and fixes in one LAMMPS share: the batches, and the course of a force call.
//
// The biased colvars are evaluated once for each force call. Restraints that LAMMPS calls one after
// another wait, and the last of them adds the forces of all. Their values reach the host only when
// someone asks, or at the next force call.
#pragma once

#include "lammps/bias_driver.h"
#include "lammps/cost_meter.h"
#include "lammps/engine_set.h"

namespace gpucoord {

class BiasForce;

class StepScheduler {
public:
  // It lives as long as someone holds it.
  static std::shared_ptr<StepScheduler> of(LAMMPS_NS::LAMMPS *lmp);

  explicit StepScheduler(LAMMPS_NS::LAMMPS *lmp) : lmp_(lmp), cost_(lmp) {}

  // Throws past the limit on variables.
  void add(const std::shared_ptr<ColvarHandle> &handle);
  void remove(const ColvarHandle *handle);
  void add(BiasForce &bias);
  void remove(const BiasForce &bias);

  // It changes whenever a compute is deleted.
  [[nodiscard]] long deletions() const { return deletions_; }

  // From the hooks of the same names. Any number of computes and fixes may call each.
  void init();
  void setup();
  void end_run();

  void forget_engines();
  void refresh_groups(ColvarHandle &handle);

  // The atoms may have changed in any way.
  void interrupt() { last_reneighbourings_ = -1; }

  // In a step of dynamics, once no fix will move the atoms before the forces are known.
  void mark_positions()
  {
    if (biased_) biased_->mark_positions();
  }

  // After a reneighbouring, while the GPU is idle. A later upload would wait for the force field.
  void upload_atoms() const
  {
    if (biased_) biased_->upload_atoms();
  }

  // In a step of dynamics, just ahead of the first bias's turn: does what need not wait for that.
  void start_early(BiasForce &first, bool with_virial);

  // A bias's turn in a force call.
  void apply(BiasForce &bias, ForceCall call);

  // Adds the forces that are waiting, and lets their biases catch up.
  void settle();

  // These two evaluate afresh, since fixes such as deform move atoms between forces and output.
  double value(const Combination &combination);
  void add_per_atom(const Combination &combination, double *table, int columns);

  // Of the host's memory.
  [[nodiscard]] double share_of_bytes(const ColvarHandle *handle) const;

private:
  EngineSet &biased();
  EngineSet &unbiased(const ColvarHandle &handle);
  [[nodiscard]] std::vector<Combination> unbiased_outputs() const;
  void evaluate_point(ColvarHandle &handle, bool in_force_call);
  void learn_run();
  void begin_call(ForceCall call);
  void forward(ForceCall call, const BiasForce *also, bool defers_all_reduce = false);
  void act_early(BiasForce &first, bool with_virial);
  void act(BiasForce &bias, ForceCall call);
  void add_forces();
  void take_values();
  void print();

  LAMMPS_NS::LAMMPS *lmp_;
  CostMeter cost_;
  Handles handles_;
  std::vector<BiasForce *> biases_;
  long deletions_ = 0;

  std::unique_ptr<EngineSet> biased_;
  std::unique_ptr<EngineSet> unbiased_;
  std::map<const ColvarHandle *, std::unique_ptr<EngineSet>> per_atom_;
  Handles moving_; // The biased ones that have a point with variables.

  double run_stamp_ = 0; // Tells one rerun from the next.
  bool is_set_up_ = false;
  bool run_is_known_ = false;
  bool groups_are_steady_ = false;
  LAMMPS_NS::bigint last_reneighbourings_ = -1;

  // The present force call.
  int level_ = -1;
  bool steady_ = false;
  bool started_early_ = false;
  std::optional<Request> forwarded_;
  std::vector<char> wanted_;
  std::vector<OutputAdjoint> adjoints_;
  std::vector<BiasForce *> awaiting_forces_; // For their forces to be added.
  std::vector<BiasForce *> awaiting_values_; // For their values.
  std::vector<BiasForce *> printing_;        // Once their round has ended.
};

} // namespace gpucoord
