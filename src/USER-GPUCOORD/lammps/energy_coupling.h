// What a PLUMED input with ENERGY needs of LAMMPS: the potential energy of the forces that have
// been added before our fix, and a way to scale those forces.
#pragma once

#include "core/pair_term.h"

#include "compute.h"
#include "fix.h"

#include <array>
#include <string>

namespace gpucoord {

class EnergyCoupling {
public:
  EnergyCoupling(LAMMPS_NS::LAMMPS *lmp, const LAMMPS_NS::Fix *fix);
  EnergyCoupling(const EnergyCoupling &) = delete;
  EnergyCoupling &operator=(const EnergyCoupling &) = delete;
  ~EnergyCoupling();

  // LAMMPS tallies energies only on steps that are booked ahead.
  void book_next_step() const;

  [[nodiscard]] double potential_energy() const;
  [[nodiscard]] std::array<double, virial_size> virial() const;
  void scale_forces(double factor) const;

private:
  [[nodiscard]] LAMMPS_NS::Compute &find(const std::string &id) const;
  [[nodiscard]] std::vector<LAMMPS_NS::Fix *> earlier_fixes() const;

  LAMMPS_NS::LAMMPS *lmp_;
  const LAMMPS_NS::Fix *fix_;
  std::string energy_id_, pressure_id_;
};

} // namespace gpucoord
