#include "colvars/run/trial.h"

#include "core/failure.h"

#include <cassert> // colvargrid.h uses it without including it.

#include "colvarbias.h"
#include "colvarbias_meta.h"
#include "colvarbias_restraint.h"

#include <algorithm>
#include <utility>

namespace gpucoord {
namespace {

bool is_extended(const colvar *variable)
{
  return variable->is_enabled(colvardeps::f_cv_extended_Lagrangian);
}

Failure unfit(const std::string &what)
{
  return Failure(what + " can't act in a minimisation or a Monte Carlo trial");
}

// Reaches what colvar keeps for its subclasses.
struct Frozen : colvar {
  static bool is_resumed(const colvar *variable) { return variable->*&Frozen::after_restart; }

  static void measure(colvar &variable, bool has_stepped, bool first)
  {
    if (variable.get_time_step_factor() > 1)
      throw unfit("with timeStepFactor, colvar '" + variable.name + "'");
    if (!variable.is_enabled()) return;
    variable.update_cvc_flags();
    variable.calc_cvc_values(0, 0);
    variable.calc_cvc_gradients(0, 0);
    // Colvars checks a state against the first value, and keeps its extended variable only if the
    // first step still knows of that state.
    bool &resumed = variable.*&Frozen::after_restart;
    const bool was_resumed = std::exchange(resumed, resumed && first);
    variable.collect_cvc_values();
    resumed = was_resumed;
    if (resumed) variable.*&Frozen::x_restart = variable.actual_value();
    if (!is_extended(&variable) || !(has_stepped || resumed))
      variable.*&Frozen::x_reported = variable.actual_value();
  }

  // An extended variable stays where it is, and pulls with its spring.
  static double apply(colvar &variable)
  {
    if (!variable.is_enabled()) return 0;
    double energy = 0;
    if (is_extended(&variable)) {
      const double half_k = variable.force_constant() / 2;
      variable.*&Frozen::f =
          variable.*&Frozen::fb_actual +
          half_k * variable.dist2_lgrad(variable.value(), variable.actual_value());
      energy = variable.*&Frozen::kinetic_energy +
               half_k * variable.dist2(variable.value(), variable.actual_value());
    } else {
      energy = variable.update_forces_energy();
    }
    if (variable.is_enabled(f_cv_gradient)) variable.communicate_forces();
    return energy;
  }
};

// False if the bias has no force on the atoms.
bool update_without_history(colvarbias &bias, bool has_stepped)
{
  const std::vector<colvar *> &variables = *bias.variables();
  if (bias.get_time_step_factor() > 1) throw unfit("with timeStepFactor, bias '" + bias.name + "'");
  if (!bias.is_enabled() || !bias.is_enabled(colvardeps::f_cvb_apply_force)) return false;
  if (auto *restraint = dynamic_cast<colvarbias_restraint *>(&bias)) {
    restraint->colvarbias_restraint::update(); // Its subclasses move centres and add up work.
  } else if (dynamic_cast<colvarbias_meta *>(&bias) != nullptr) {
    bias.colvarbias::update(); // Its own adds hills.
  } else if (dynamic_cast<colvarbias_restraint_histogram *>(&bias) != nullptr) {
    bias.update();
  } else {
    // The others adapt, starting from no force.
    const bool has_history =
        has_stepped || std::any_of(variables.begin(), variables.end(), Frozen::is_resumed);
    if (has_history && !std::all_of(variables.begin(), variables.end(), is_extended))
      throw unfit("once it has a history, the " + bias.bias_type + " bias '" + bias.name + "'");
    return false;
  }
  return true;
}

} // namespace

bool is_pushed(const colvar *variable)
{
  return is_extended(variable) ||
         std::any_of(variable->biases.begin(), variable->biases.end(), [](const colvarbias *bias) {
           return bias->is_enabled(colvardeps::f_cvb_apply_force);
         });
}

double apply_frozen_biases(bool has_stepped, bool first)
{
  colvarmodule &module = *cvm::main();
  for (colvar *variable : *module.variables()) {
    Frozen::measure(*variable, has_stepped, first);
    variable->reset_bias_force();
  }
  double energy = 0;
  for (colvarbias *bias : module.biases) {
    if (update_without_history(*bias, has_stepped)) bias->communicate_forces();
    if (bias->is_enabled()) energy += bias->get_energy();
  }
  for (colvar *variable : *module.variables()) energy += Frozen::apply(*variable);
  return energy;
}

} // namespace gpucoord
