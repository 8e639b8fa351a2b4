// Decides when the engines run. All our computes and fixes in one LAMMPS share one scheduler.
//
// The biased colvars are evaluated once for each force call, in which each bias has a turn. Biases
// whose turns follow one another form a *round*, and the last of them adds the forces of all. A
// restraint's value reaches the host only when someone asks, or at the next force call.
#pragma once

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
  void forget_engines();
  void refresh_groups(ColvarHandle &handle);

  // It changes whenever a compute is deleted.
  [[nodiscard]] long deletions() const { return deletions_; }

  // The hooks of a run and of a step, in LAMMPS's order. Several computes and fixes may call each.
  void init();
  void setup();
  void post_integrate(); // Only if no fix will move the atoms before the forces are known.
  void pre_neighbor();
  void post_neighbor();
  void pre_force(BiasForce &first,
                 bool with_virial); // Only on one rank, and if the next one follows.
  void pre_reverse(BiasForce &first, bool with_virial); // Only if the first turn comes next.
  void take_turn(BiasForce &bias, ForceCall call);
  void post_run();

  // Adds the forces of the turns so far, and gives those biases their values.
  void finish_turns();

  // These two evaluate afresh, since fixes such as deform move atoms between forces and output.
  double value(const Combination &combination);
  void add_per_atom(const Combination &combination, double *table, int columns);

  // Of a biased output, during a turn that has its value.
  std::vector<Vec3d> gradient(int output) { return biased_->gradient(output); }

  // Of the host's memory.
  [[nodiscard]] double share_of_bytes(const ColvarHandle *handle) const;

private:
  // Where the step is. Monte Carlo fixes call pre_neighbor before their trials, and only a real
  // step goes on to post_neighbor.
  //
  //   ready --pre_neighbor--> trials        --post_neighbor--> ready
  // ready --pre_force-----> begun
  //   ready or begun --pre_reverse--> started_early --the first turn--> ready
  enum class Phase : std::uint8_t { ready, trials, begun, started_early };

  // How much of the present force call's forward pass has been started.
  enum class Forward : std::uint8_t { none, gradients, gradients_and_virial };

  // When a forward pass is asked for.
  enum class Start : std::uint8_t { before_force_field, behind_force_field, in_turn };

  // Whether atoms can join or leave a group between two reneighbourings of this run.
  enum class Groups : std::uint8_t { unknown, fixed, changing };

  EngineSet &biased();
  [[nodiscard]] bool is_biased(const ColvarHandle &handle) const;
  [[nodiscard]] std::vector<Combination> unbiased_outputs() const;
  void drop_turns();
  void prepare_output(const Combination &combination);
  void learn_groups();
  void begin_call(ForceCall call);
  void forward(ForceCall call, const BiasForce &bias, Start start = Start::in_turn);
  bool begin_early(bool with_virial);
  void start_beside_force_field(BiasForce &first, bool with_virial);
  void act_early(BiasForce &first, bool with_virial);
  void act(BiasForce &bias, ForceCall call);
  void add_forces();
  void deliver_values();
  void report_lists();

  LAMMPS_NS::LAMMPS *lmp_;
  CostMeter cost_;
  Handles handles_;
  std::vector<BiasForce *> biases_;
  long deletions_ = 0;

  // Unbiased colvars have engines of their own, so that they cost nothing on steps without output.
  std::unique_ptr<EngineSet> biased_, unbiased_;
  std::map<const ColvarHandle *, std::unique_ptr<EngineSet>> per_atom_;
  Handles moving_points_; // The biased colvars whose point has variables.

  // The run.
  std::optional<double> set_up_at_; // On LAMMPS's clock, which tells one rerun from the next.
  Groups groups_ = Groups::unknown;
  // LAMMPS's count of list builds at the last forward pass, if only dynamics has happened since.
  std::optional<LAMMPS_NS::bigint> steady_build_;

  // The force call.
  Phase phase_ = Phase::ready;
  Forward forward_ = Forward::none;
  ForceCall call_{};
  int early_turns_ = 0; // So many of the next turns have been taken already.
  std::vector<char> wanted_;
  std::vector<OutputAdjoint> adjoints_;
  std::vector<BiasForce *> awaiting_forces_, awaiting_values_, awaiting_print_;
};

} // namespace gpucoord
