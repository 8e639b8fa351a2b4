#include "lammps/equal_variables.h"

#include "core/failure.h"
#include "lammps/atom_access.h"
#include "lammps/variable_reach.h"

#include "compute.h"
#include "input.h"
#include "modify.h"
#include "update.h"
#include "variable.h"

#include <algorithm>

namespace gpucoord {

EqualVariables::EqualVariables(LAMMPS_NS::LAMMPS *lmp, std::vector<std::string> names)
    : lmp_(lmp), names_(std::move(names)), values_(names_.size())
{
}

// By name each time: deleting any variable renumbers the others, and `pre no` skips init().
int EqualVariables::find(const std::string &name) const
{
  const int index = lmp_->input->variable->find(name.c_str());
  if (index < 0) throw Failure("variable " + name + " does not exist");
  if (lmp_->input->variable->equalstyle(index) == 0)
    throw Failure("variable " + name + " is not equal-style");
  return index;
}

void EqualVariables::require_them() const
{
  for (const std::string &name : names_) static_cast<void>(find(name));
}

bool EqualVariables::read_atoms()
{
  if (!reads_atoms_)
    reads_atoms_ = std::any_of(names_.begin(), names_.end(),
                               [&](const std::string &name) { return may_read_atoms(lmp_, name); });
  return *reads_atoms_;
}

void EqualVariables::evaluate(bool in_force_call)
{
  if (names_.empty()) return;
  if (!in_force_call) forget_formulas();
  if (read_atoms()) AtomAccess::bring_all_to_host(lmp_);
  // This loops over all computes, which for hundreds of biases would cost more than they do.
  const bool may_use_computes = in_force_call && read_atoms();
  if (may_use_computes) lmp_->modify->clearstep_compute();
  for (std::size_t k = 0; k < names_.size(); ++k) {
    values_[k] = lmp_->input->variable->compute_equal(find(names_[k]));
    if (!std::isfinite(values_[k]))
      throw Failure("variable " + names_[k] + " is not a finite number");
  }
  // Some versions book every compute here, and energies on each step slow the force field.
  LAMMPS_NS::Compute **computes = lmp_->modify->compute;
  if (may_use_computes &&
      std::any_of(computes, computes + lmp_->modify->ncompute,
                  [](const LAMMPS_NS::Compute *compute) { return compute->invoked_flag != 0; }))
    lmp_->modify->addstep_compute(lmp_->update->ntimestep + 1);
}

} // namespace gpucoord
