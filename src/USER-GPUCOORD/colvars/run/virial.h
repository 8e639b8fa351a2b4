// The virial of the forces that Colvars' own components exert.
#pragma once

#include "core/pair_term.h"

#include "colvar.h"

namespace gpucoord {

// Forces, and the sum of their products with the places where they act.
struct ForceMoment {
  Virial virial{};
  cvm::rvector total;

  // A shift moves a force that has been counted already.
  void add_shift(const cvm::rvector &shift, const cvm::rvector &force)
  {
    const double terms[] = {force.x * shift.x, force.y * shift.y, force.z * shift.z,
                            force.x * shift.y, force.x * shift.z, force.y * shift.z};
    for (int k = 0; k < virial_size; ++k) virial[k] += terms[k];
  }

  void add_force(const cvm::rvector &place, const cvm::rvector &force)
  {
    add_shift(place, force);
    total += force;
  }

  void add_shifts(const ForceMoment &other, double factor)
  {
    for (int k = 0; k < virial_size; ++k) virial[k] += factor * other.virial[k];
  }
};

// The forces of one evaluation, about the origin.
struct StockVirial {
  ForceMoment atoms;
  ForceMoment dummies;         // The forces that dummy atoms would feel.
  std::string obstacle;        // Why it is not the slope of the energy under a strain, if it isn't.
  bool has_right_trace = true; // The forces at fault do no work in a uniform dilation.

  void refuse(const std::string &colvar, const std::string &reason, bool spares_trace = false);

  // Refuses a component whose groups keep its forces from being the gradient of its value.
  void check_groups(const std::string &colvar, const colvar::cvc &component);
};

// What the components add to while Colvars applies its forces. A process has only one Colvars.
StockVirial &virial_so_far();

StockVirial with_virial(const std::function<void()> &apply_forces);

} // namespace gpucoord
