// The interface between fix gpucoord and a bias: values in, energy and slopes out.
#pragma once

#include "bias/restart_record.h"
#include "lammps/colvar_handle.h"
#include "lammps/errors.h"
#include "plumed/run/bias.h"

#include "fix.h"

#include <functional>
#include <memory>

namespace gpucoord {

struct ForceCall {
  bool dynamics; // False in a minimiser or a Monte Carlo trial, which must leave no history.
  bool virial;
  bool setup = false; // Before a run's first step, or for a frame of a rerun.

  [[nodiscard]] bool is_step() const { return dynamics && !setup; }
};

// One entry for each variable.
struct BiasState {
  std::vector<char> needed;
  std::vector<double> values;
  std::vector<double> slopes;
  double energy = 0;
  Virial virial{}; // Of forces that the bias has added by itself.
  // Of a needed variable, on this rank's atoms, while the bias has its values. Collective.
  std::function<std::vector<Vec3d>(std::size_t)> gradient_of;
};

// A variable of a bias's file: the combination plus the offset.
struct LabelledVariable {
  Combination combination;
  double offset = 0;
};

// Its failures are the same on all ranks.
class BiasDriver {
public:
  BiasDriver() = default;
  BiasDriver(const BiasDriver &) = delete;
  BiasDriver &operator=(const BiasDriver &) = delete;
  virtual ~BiasDriver() = default;

  [[nodiscard]] virtual std::vector<std::string> computes() const = 0;
  [[nodiscard]] virtual const PrintSettings &print() const = 0;

  // Variables that no compute stands for. They come after those of the computes in the BiasState,
  // and are asked for before each run, ahead of init().
  virtual std::vector<Combination> own_variables() { return {}; }

  // One that it has taken over from its file. Collective.
  virtual LabelledVariable labelled(const std::string & /*label*/)
  {
    throw Failure("only a fix that runs a PLUMED file has labels");
  }

  // Null if the bias has no work to report.
  [[nodiscard]] virtual const Work *work() const { return nullptr; }
  // A restraint has one variable, and knows its adjoint after prepare(). It may get its value late.
  [[nodiscard]] virtual bool is_restraint() const { return false; }
  [[nodiscard]] virtual OutputAdjoint adjoint() const { return {}; }
  // Whether it reads the forces or the output of the biases before it.
  [[nodiscard]] virtual bool sees_earlier_biases() = 0;
  // False if it only records values.
  [[nodiscard]] virtual bool may_exert_force() const { return true; }
  // The name of a count that its input biases, even if no force is due yet, or empty. These
  // computes are counts, and it may know others.
  [[nodiscard]] virtual std::string biased_count(const std::set<std::string> & /*computes*/) const
  {
    return "";
  }
  [[nodiscard]] virtual bool can_stop() const { return false; }
  // What makes the bias see atoms in a frame other than the box's, if anything.
  [[nodiscard]] virtual std::string change_of_frame() const { return ""; }

  // Before each run. `inner_level` is set if rRESPA calls more than once a step.
  virtual void init(const std::vector<Dimension> &dimensions, bool inner_level) = 0;
  virtual void end_run() {}

  // On one rank, when a step's positions are final and the force field has yet to start.
  virtual void send_for_atoms() {}

  // On each force call: the first may clear `needed`, and the second gets the needed values.
  virtual void prepare(ForceCall call, BiasState &state) = 0;
  virtual void apply(ForceCall call, BiasState &state) = 0;

  // Collective. Only the first rank's record is whole.
  virtual RestartRecord save() = 0;
  virtual void restore(const RestartRecord &record) = 0;

  // A bias may instead keep the record of a fix of LAMMPS's own, so that either can read it.
  [[nodiscard]] virtual const char *foreign_style() const { return nullptr; }
  virtual std::string save_foreign() { return ""; }
  virtual void restore_foreign(const char * /*record*/) {}

  // A bias may also have a global array, whose rows and columns can change with each run.
  [[nodiscard]] virtual std::optional<std::array<int, 2>> array_shape() const { return {}; }
  virtual double array_entry(int /*row*/, int /*column*/) { return 0; } // Collective.

  // The words of a fix_modify command, from the first that LAMMPS doesn't know. Returns how many it
  // took.
  virtual int modify(const std::vector<std::string> & /*words*/) { return 0; }

  // After init(): whether it needs the forces as they are at the end of each step.
  [[nodiscard]] virtual bool reads_final_forces() const { return false; }
  virtual void end_step() {}
};

std::unique_ptr<BiasDriver> make_restraint_driver(LAMMPS_NS::LAMMPS *lmp, WarnOnce &warn,
                                                  RestraintSettings settings);
std::unique_ptr<BiasDriver> make_plumed_driver(LAMMPS_NS::LAMMPS *lmp, const LAMMPS_NS::Fix *fix,
                                               WarnOnce &warn, PlumedSettings settings,
                                               bool prefer_device);
// `arguments` start with the file.
std::unique_ptr<BiasDriver> make_colvars_driver(LAMMPS_NS::LAMMPS *lmp, const std::string &who,
                                                WarnOnce &warn, Arguments &arguments,
                                                bool prefer_device);

} // namespace gpucoord
