#include "colvars/virial.h"

#include "colvars/images.h"
#include "colvars/trial.h"

#include <cassert> // colvargrid.h uses it without including it.

#include "colvarbias_restraint.h"
#include "colvarproxy.h"

#include <algorithm>

namespace gpucoord {
namespace {

// Reaches what Colvars keeps for subclasses.
struct Harmonic : colvarbias_restraint_harmonic {
  // It pulls a distanceVec towards the nearest image of its centre.
  static void add_images(colvarbias_restraint_harmonic &bias, const colvar *variable,
                         ForceMoment &images)
  {
    const std::vector<colvar *> &all = *bias.variables();
    const auto k = std::find(all.begin(), all.end(), variable) - all.begin();
    const cvm::rvector &centre = (bias.*&Harmonic::colvar_centers)[k].rvector_value;
    images.add_shift(image_shift(centre, variable->value().rvector_value),
                     bias.get_time_step_factor() *
                         (bias.*&Harmonic::colvar_forces)[k].rvector_value);
  }
};

bool compares_by_images(const colvar &variable)
{
  const colvar::cvc &first = *components_of(variable).front();
  return variable.is_enabled(colvardeps::f_cv_homogeneous) &&
         dynamic_cast<const colvar::distance_vec *>(&first) != nullptr &&
         first.is_enabled(colvardeps::f_cvc_pbc_minimum_image);
}

void add_variable(const colvar &variable, ImageTally &tally)
{
  if (!is_pushed(&variable)) return;
  for (const auto &component : components_of(variable))
    tally.check_groups(variable.name, *component);
  if (!compares_by_images(variable)) return;
  bool is_known = !variable.is_enabled(colvardeps::f_cv_extended_Lagrangian);
  for (colvarbias *bias : variable.biases) {
    if (!bias->is_enabled() || !bias->is_enabled(colvardeps::f_cvb_apply_force)) continue;
    if (auto *harmonic = dynamic_cast<colvarbias_restraint_harmonic *>(bias))
      Harmonic::add_images(*harmonic, &variable, tally.images);
    else if (bias->bias_type != "linear")
      is_known = false;
  }
  if (!is_known)
    tally.refuse(variable.name, "is a distanceVec that something other than a restraint acts on");
}

Vec3d as_vector(const cvm::rvector &v) { return {v.x, v.y, v.z}; }

} // namespace

StockVirial with_virial(ImageTally &tally, const std::function<void()> &apply_forces)
{
  tally = {};
  ImageWatcher::has_missed_image();
  apply_forces();
  const bool has_missed_image = ImageWatcher::has_missed_image();
  for (const colvar *variable : *cvm::main()->variables()) add_variable(*variable, tally);
  if (has_missed_image) {
    tally.obstacle = "a component such as alpha or dihedralPC reaches across the box's boundary";
    tally.has_right_trace = false;
  }

  ForceMoment atoms = tally.images;
  const auto &positions = *cvm::proxy->get_atom_positions();
  const auto &forces = *cvm::proxy->get_atom_applied_forces();
  for (std::size_t k = 0; k < forces.size(); ++k) atoms.add_force(positions[k], forces[k]);
  return {atoms.virial,           tally.dummies.virial,
          as_vector(atoms.force), as_vector(tally.dummies.force),
          tally.obstacle,         tally.has_right_trace};
}

} // namespace gpucoord
