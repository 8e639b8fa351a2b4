#include "colvars/run/virial.h"

#include "colvars/run/images.h"
#include "colvars/run/trial.h"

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

void add_variable(const colvar &variable, StockVirial &virial)
{
  if (!is_pushed(&variable)) return;
  for (const auto &component : components_of(variable))
    virial.check_groups(variable.name, *component);
  if (!compares_by_images(variable)) return;
  bool is_known = !variable.is_enabled(colvardeps::f_cv_extended_Lagrangian);
  for (colvarbias *bias : variable.biases) {
    if (!bias->is_enabled() || !bias->is_enabled(colvardeps::f_cvb_apply_force)) continue;
    if (auto *harmonic = dynamic_cast<colvarbias_restraint_harmonic *>(bias))
      Harmonic::add_images(*harmonic, &variable, virial.atoms);
    else if (bias->bias_type != "linear")
      is_known = false;
  }
  if (!is_known)
    virial.refuse(variable.name, "is a distanceVec that something other than a restraint acts on");
}

} // namespace

void StockVirial::refuse(const std::string &colvar, const std::string &reason, bool spares_trace)
{
  if (obstacle.empty() || (has_right_trace && !spares_trace))
    obstacle = "colvar '" + colvar + "' " + reason;
  has_right_trace = has_right_trace && spares_trace;
}

void StockVirial::check_groups(const std::string &colvar, const colvar::cvc &component)
{
  const bool is_scalar = component.value().type() == colvarvalue::type_scalar;
  for (const cvm::atom_group *group : component.atom_groups) {
    if (group->noforce) refuse(colvar, "has 'enableForces off'");
    if (!is_fitted(group)) continue;
    const bool has_fit_gradients = group->is_enabled(colvardeps::f_ag_fit_gradients);
    // The other components that fit by themselves are stationary in that fit.
    if (!group->b_user_defined_fit) {
      if (!has_fit_gradients && component.function_type() == "eigenvector")
        refuse(colvar, "has an eigenvector, whose fit's gradient this Colvars leaves out", true);
      continue;
    }
    if (!has_fit_gradients) refuse(colvar, "has a fit with 'enableFitGradients off'");
    if (!is_scalar && !has_exact_fitted_vector_force)
      refuse(colvar, "is a vector with a fit, whose gradient this Colvars leaves out");
  }
}

StockVirial &virial_so_far()
{
  static StockVirial virial;
  return virial;
}

StockVirial with_virial(const std::function<void()> &apply_forces)
{
  StockVirial &virial = virial_so_far() = {};
  ImageWatcher::has_missed_image();
  apply_forces();
  const bool has_missed_image = ImageWatcher::has_missed_image();
  for (const colvar *variable : *cvm::main()->variables()) add_variable(*variable, virial);
  if (has_missed_image) {
    virial.obstacle = "a component such as alpha or dihedralPC reaches across the box's boundary";
    virial.has_right_trace = false;
  }
  const auto &positions = *cvm::proxy->get_atom_positions();
  const auto &forces = *cvm::proxy->get_atom_applied_forces();
  for (std::size_t k = 0; k < forces.size(); ++k) virial.atoms.add_force(positions[k], forces[k]);
  return virial;
}

} // namespace gpucoord
