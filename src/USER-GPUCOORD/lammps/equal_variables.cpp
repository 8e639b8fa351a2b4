#include "lammps/equal_variables.h"

#include "core/failure.h"
#include "lammps/atom_access.h"

#include "compute.h"
#include "info.h"
#include "input.h"
#include "modify.h"
#include "update.h"
#include "variable.h"

#include <algorithm>
#include <cctype>
#include <set>

namespace gpucoord {
namespace {

using namespace LAMMPS_NS;

bool needs_no_atoms(const std::string &word)
{
  static const std::vector<std::string> words = utils::split_words(
      "PI version on off true false yes no step elapsed elaplong dt time vol lx ly lz xlo xhi ylo "
      "yhi zlo zhi xy xz yz sqrt exp ln log abs sign sin cos tan asin acos atan atan2 random "
      "normal "
      "ceil floor round ternary ramp stagger logfreq logfreq2 logfreq3 stride stride2 vdisplace "
      "swiggle cwiggle");
  return std::isdigit(static_cast<unsigned char>(word[0])) != 0 ||
         std::count(words.begin(), words.end(), word) != 0;
}

// False only if it is sure to depend on nothing but time, the box and constants.
bool may_read_atoms(LAMMPS *lmp, const std::string &name, std::set<std::string> &seen)
{
  if (!seen.insert(name).second) return false;
  const int index = lmp->input->variable->find(name.c_str());
  if (index < 0) return true;
  // The only way to a formula: "Variable[  0]: name,  style = equal,  def = formula last-value".
  const std::string info = Info(lmp).get_variable_info(index);
  for (const std::string style : {"index", "loop", "world", "internal"})
    if (utils::strmatch(info, "style = " + style + ",")) return false;
  const std::size_t definition = info.find("def =");
  if (!utils::strmatch(info, "style = equal,") || definition == std::string::npos) return true;

  std::string formula = info.substr(definition + sizeof "def =" - 1);
  formula = formula.substr(0, formula.find("(undefined)")); // The value, until it has been printed.
  const auto separates = [](unsigned char c) { return std::isalnum(c) == 0 && c != '_'; };
  std::replace_if(formula.begin(), formula.end(), separates, ' ');
  for (const std::string &word : utils::split_words(formula))
    if (word.rfind("v_", 0) == 0 ? may_read_atoms(lmp, word.substr(2), seen)
                                 : !needs_no_atoms(word))
      return true;
  return false;
}

} // namespace

EqualVariables::EqualVariables(LAMMPS *lmp, std::vector<std::string> names)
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
  if (reads_atoms_) return *reads_atoms_;
  std::set<std::string> seen;
  const auto reads = [&](const std::string &name) { return may_read_atoms(lmp_, name, seen); };
  reads_atoms_ = std::any_of(names_.begin(), names_.end(), reads);
  return *reads_atoms_;
}

void EqualVariables::evaluate(bool in_force_call)
{
  if (names_.empty()) return;
  if (!in_force_call) forget_formulas();
  if (read_atoms()) AtomAccess::bring_all_to_host(lmp_); // LAMMPS's variables don't see to it.
  // Clearing loops over all computes, which for hundreds of biases would cost more than they do.
  const bool may_use_computes = in_force_call && read_atoms();
  if (may_use_computes) lmp_->modify->clearstep_compute();
  for (std::size_t k = 0; k < names_.size(); ++k) {
    values_[k] = lmp_->input->variable->compute_equal(find(names_[k]));
    if (!std::isfinite(values_[k]))
      throw Failure("variable " + names_[k] + " is not a finite number");
  }
  // Some versions book every compute here, and energies on each step slow the force field.
  Compute **computes = lmp_->modify->compute;
  if (may_use_computes &&
      std::any_of(computes, computes + lmp_->modify->ncompute,
                  [](const Compute *compute) { return compute->invoked_flag != 0; }))
    lmp_->modify->addstep_compute(lmp_->update->ntimestep + 1);
}

} // namespace gpucoord
