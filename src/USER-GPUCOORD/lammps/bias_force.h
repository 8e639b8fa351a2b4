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
  ~BiasForce() { scheduler_->remove(*this); }

  [[nodiscard]] const std::string &who() const { return who_; }
  [[nodiscard]] BiasDriver &driver() const { return *driver_; }
  [[nodiscard]] StepScheduler &scheduler() const { return *scheduler_; }
  [[nodiscard]] ColvarPrinter *printer() const { return printer_.get(); } // Or null.
  [[nodiscard]] const std::vector<Combination> &variables() const { return variables_; }
  [[nodiscard]] bool wants_virial() const { return fix_->thermo_virial != 0; }

  void init(bool inner_level);
  void warn_of_idle_variables(const EngineSet &engines);

  // The outputs are the value and the slope of each compute, then the work if there is any.
  double energy();
  [[nodiscard]] int output_size() const;
  double output(int index);

  // A turn starts with prepare(), after which the bias knows what it needs.
  void prepare(ForceCall call);
  [[nodiscard]] ForceCall call() const { return call_; }
  [[nodiscard]] bool needs(std::size_t variable) const { return state_.needed[variable] != 0; }
  [[nodiscard]] bool needs_any() const;

  // Whether its last two turns needed the same variables, as the next one then probably does.
  [[nodiscard]] bool has_steady_needs() const
  {
    return needs_any() && state_.needed == needed_before_;
  }

  // There is one for each variable. Only a restraint has an adjoint before it has taken them.
  void take_values(const double *values);
  [[nodiscard]] bool awaits_values() const { return awaits_values_; }
  [[nodiscard]] OutputAdjoint adjoint(std::size_t variable) const
  {
    return awaits_values_ ? driver_->adjoint() : OutputAdjoint{state_.slopes[variable]};
  }

  // In a set-up, LAMMPS also calls the fixes in between that have no part in a step's forces.
  [[nodiscard]] bool ends_round(ForceCall call) const
  {
    return turn.next_in_round == nullptr || call.setup;
  }

  // Once the forces have been added. A round has one virial, which its last bias reports.
  void report_virial(const Virial &of_variables);
  void print();

  // Its place in a force call, which the fix finds before each run.
  struct Turn {
    int level = -1;                     // Of rRESPA, if that is in use.
    bool is_first = false;              // Of that level.
    BiasForce *next_in_round = nullptr; // What acts on the forces next, if it is a bias.
  } turn;
  int first_output = 0; // Among those of the biased engines.

private:
  void make_room(std::size_t variables);
  void check_bias_on_count(const std::string &count);

  LAMMPS_NS::LAMMPS *lmp_;
  LAMMPS_NS::Fix *fix_;
  const std::string &who_;
  WarnOnce &warn_;
  std::shared_ptr<StepScheduler> scheduler_;
  std::unique_ptr<BiasDriver> driver_;
  std::vector<std::string> computes_; // The IDs of the first variables.
  std::unique_ptr<ColvarPrinter> printer_;
  std::vector<Combination> variables_;
  std::map<std::size_t, std::string> counts_; // The variables that change in steps, with names.
  ForceCall call_{};
  BiasState state_;
  std::vector<char> needed_before_;
  bool awaits_values_ = false;
  bool has_looked_for_pairs_ = false;
};

} // namespace gpucoord
