// One fix's bias, joined to its variables.
#pragma once

#include "lammps/colvar_printer.h"
#include "lammps/step_scheduler.h"

namespace gpucoord {

class BiasForce {
public:
  // `arguments` start with the bias's name.
  BiasForce(LAMMPS_NS::LAMMPS *lmp, LAMMPS_NS::Fix *fix, const std::string &who, WarnOnce &warn,
            Arguments arguments, bool prefer_device);
  BiasForce(const BiasForce &) = delete;
  BiasForce &operator=(const BiasForce &) = delete;
  ~BiasForce();

  [[nodiscard]] BiasDriver &driver() const { return *driver_; }
  [[nodiscard]] StepScheduler &scheduler() const { return *scheduler_; }

  double energy();

  // The value and the slope of each variable, then the work if there is any.
  [[nodiscard]] int output_size() const;
  double output(int index);

  void init(bool inner_level);

  // Null without the keyword print.
  [[nodiscard]] ColvarPrinter *printer() const { return printer_.get(); }

  // The rest is for the owner.
  [[nodiscard]] const std::string &who() const { return who_; }
  [[nodiscard]] const std::vector<Combination> &variables() const { return variables_; }
  [[nodiscard]] bool is_restraint() const { return driver_->is_restraint(); }
  void warn_of_idle_variables(const EngineSet &batches);

  [[nodiscard]] bool wants_virial() const { return fix_->thermo_virial != 0; }
  void prepare(ForceCall call);
  [[nodiscard]] ForceCall call() const { return call_; }
  [[nodiscard]] bool needs(std::size_t variable) const { return state_.needed[variable] != 0; }
  [[nodiscard]] bool needs_any() const;
  // Whether its last two calls needed the same variables, as the next one then probably does.
  [[nodiscard]] bool has_steady_needs() const
  {
    return needs_any() && state_.needed == needed_before_;
  }

  // Takes a value for each variable, of which it reads those that it needs.
  void conclude(const double *values);
  [[nodiscard]] double slope(std::size_t variable) const { return state_.slopes[variable]; }

  // Hands the printer its row, once the forces have been added.
  void print();

  // Biases that add their forces together have one virial, which the last of them reports.
  void report_virial(const Virial &of_variables);

  int level = -1;           // Of rRESPA, if that is in use.
  bool starts_call = false; // It is the first of its level.
  BiasForce *next_in_round =
      nullptr;            // What acts on the forces next, if that is a bias of this level.
  bool has_acted = false; // Ahead of its turn.
  int first_output = 0;
  bool awaits_value = false; // The device forms its slope.

private:
  void make_room(std::size_t variables);
  void check_bias_on_count(const std::string &count);

  LAMMPS_NS::LAMMPS *lmp_;
  LAMMPS_NS::Fix *fix_;
  const std::string &who_;
  WarnOnce &warn_;
  std::shared_ptr<StepScheduler> scheduler_;
  std::unique_ptr<BiasDriver> driver_;
  std::unique_ptr<ColvarPrinter> printer_;
  std::vector<Combination> variables_;
  std::map<std::size_t, std::string> counts_; // The variables that change in steps, with names.
  std::size_t listed_ = 0;                    // The first so many are computes.
  ForceCall call_{};
  BiasState state_;
  std::vector<char> needed_before_;
  bool has_looked_for_pairs_ = false;
};

} // namespace gpucoord
