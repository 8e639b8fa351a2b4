// What a PLUMED input with ENERGY needs of LAMMPS: the potential energy of the forces that have
// been added before our fix, and their virial. FixOrder sees to it that there are no
// others.
#pragma once

#include "core/pair_term.h"
#include "lammps/errors.h"
#include "plumed/translate/input.h"

#include "compute.h"
#include "fix.h"

namespace gpucoord {

class EnergyCoupling {
public:
  EnergyCoupling(LAMMPS_NS::LAMMPS *lmp, const LAMMPS_NS::Fix *fix, WarnOnce &warn);
  EnergyCoupling(const EnergyCoupling &) = delete;
  EnergyCoupling &operator=(const EnergyCoupling &) = delete;
  ~EnergyCoupling();

  // For an input that has ENERGY.
  void use();
  [[nodiscard]] bool is_used() const { return is_used_; }

  // The words of a fix_modify command. Returns how many it took.
  int modify(const std::vector<std::string> &words);

  // Before each run.
  void init(const PlumedInput &input);

  [[nodiscard]] double potential_energy();

  // After each calculation: adds what scaling the forces changes to the virial.
  void apply(double factor, bool with_virial, Virial &sum);

private:
  [[nodiscard]] Virial virial() const;
  [[nodiscard]] LAMMPS_NS::Compute &find(const std::string &id) const;
  [[nodiscard]] std::vector<LAMMPS_NS::Fix *> earlier_fixes() const;
  void require_scalable() const;

  LAMMPS_NS::LAMMPS *lmp_;
  const LAMMPS_NS::Fix *fix_;
  WarnOnce &warn_;
  std::string energy_id_, pressure_id_;
  std::string chosen_id_; // By fix_modify pe.
  bool is_used_ = false;
  bool is_biased_ = false;
  bool is_partial_ = false; // The chosen compute leaves out the energy of some forces.
};

} // namespace gpucoord
