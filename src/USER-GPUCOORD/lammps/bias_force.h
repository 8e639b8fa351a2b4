// Joins a bias to its variables: evaluates them, asks the bias, and adds the forces.
#pragma once

#include "lammps/bias_driver.h"
#include "lammps/source.h"

namespace gpucoord {

class BiasForce {
public:
  // `arguments` start with the bias's name.
  BiasForce(LAMMPS_NS::LAMMPS *lmp, const LAMMPS_NS::Fix *fix, WarnOnce &warn, Arguments arguments,
            bool prefer_device);

  [[nodiscard]] BiasDriver &driver() const { return *driver_; }
  [[nodiscard]] double energy() const { return state_.energy; }

  // The value and the slope of each variable, then the work if there is any.
  [[nodiscard]] int output_size() const;
  double output(int index);

  // `earlier` are the biases that LAMMPS calls before this one in the same force call. They may
  // have evaluated a source already, which then isn't done again.
  void init(const std::vector<const BiasForce *> &earlier, bool inner_level);

  // Returns the whole virial, if the call asks for it.
  std::array<double, virial_size> apply(ForceCall call);

private:
  struct Use {
    std::shared_ptr<Source> source;
    bool first; // No earlier bias uses it.
    double slope;
  };

  [[nodiscard]] bool uses(const std::shared_ptr<Source> &source) const;
  void warn_of_idle_variables();
  double evaluate(std::size_t variable, Request request);

  LAMMPS_NS::LAMMPS *lmp_;
  WarnOnce &warn_;
  std::unique_ptr<BiasDriver> driver_;
  std::vector<std::vector<Term>> variables_;
  std::vector<Use> uses_;
  BiasState state_;
  bool has_applied_ = false;
};

} // namespace gpucoord
