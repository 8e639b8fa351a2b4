#include "lammps/energy_coupling.h"

#include "lammps/internals.h"
#include "lammps/other_fixes.h"
#include "plumed/translate/biases.h"

#include "domain.h"
#include "force.h"
#include "update.h"

namespace gpucoord {
namespace {

using namespace LAMMPS_NS;

// Two sums of the same energies differ only by the order of their terms.
bool nearly_equal(double a, double b) { return std::abs(a - b) <= 1e-10 * std::abs(a); }

} // namespace

EnergyCoupling::EnergyCoupling(LAMMPS *lmp, const Fix *fix, WarnOnce &warn)
    : lmp_(lmp), fix_(fix), warn_(warn), energy_id_(std::string(fix->id) + "_gpucoord_pe"),
      pressure_id_(std::string(fix->id) + "_gpucoord_press")
{
}

void EnergyCoupling::use()
{
  is_used_ = true;
  const std::string terms = " pair bond angle dihedral improper kspace";
  lmp_->modify->add_compute(energy_id_ + " all pe" + terms);
  lmp_->modify->add_compute(pressure_id_ + " all pressure NULL" + terms);
}

EnergyCoupling::~EnergyCoupling()
{
  for (const std::string *id : {&energy_id_, &pressure_id_})
    if (lmp_->modify->get_compute_by_id(*id) != nullptr) lmp_->modify->delete_compute(*id);
}

Compute &EnergyCoupling::find(const std::string &id) const
{
  Compute *compute = lmp_->modify->get_compute_by_id(id);
  if (compute == nullptr) throw Failure("compute " + id + " was deleted");
  return *compute;
}

std::vector<Fix *> EnergyCoupling::earlier_fixes() const
{
  Fix **first = lmp_->modify->fix;
  return {first, std::find(first, first + lmp_->modify->nfix, fix_)};
}

// The scaled virial must be that of the scaled forces, so a pressure compute is only checked.
int EnergyCoupling::modify(const std::vector<std::string> &words)
{
  const bool is_energy = words[0] == "pe";
  if (!is_energy && words[0] != "press") return 0;
  if (words.size() < 2) throw Failure("fix_modify " + words[0] + " needs a compute's ID");
  const Compute *compute = lmp_->modify->get_compute_by_id(words[1]);
  if (compute == nullptr) throw Failure("no compute has the ID " + words[1]);
  if ((is_energy ? compute->peflag : compute->pressflag) == 0)
    throw Failure("compute " + words[1] + " gives no " +
                  (is_energy ? "potential energy" : "pressure"));
  if (is_energy) chosen_id_ = words[1];
  return 2;
}

void EnergyCoupling::init(const PlumedInput &input)
{
  if (!is_used_) return;
  if (utils::strmatch(lmp_->update->integrate_style, "^respa"))
    throw Failure("ENERGY can't be used under rRESPA");
  is_partial_ = false;
  const auto is_energy = [](const PlumedAction &action) { return action.name == "ENERGY"; };
  is_biased_ = is_biased_ || first_biased(input.actions, is_energy) != nullptr;
  require_scalable();
  if (fix_->thermo_energy != 0 && std::any_of(input.actions.begin(), input.actions.end(), is_bias))
    warn_("ENERGY leaves out this fix's own bias, where fix plumed would add that of the step "
          "before");
  const std::vector<Fix *> fixes = lmp_->modify->get_fix_list();
  for (std::size_t k = earlier_fixes().size() + 1; k < fixes.size(); ++k)
    if (counts_in_energy(*fixes[k]) && !is_one_of(*fixes[k], {"shake", "rattle"}))
      warn_("ENERGY leaves out the later " + title_of(*fixes[k]) +
            ", where fix plumed would add its energy of the step before. Define that fix first to "
            "have it counted");
}

void EnergyCoupling::require_scalable() const
{
  if (!is_biased_) return;
  if (is_partial_)
    throw Failure("a bias on ENERGY scales all forces, but compute " + chosen_id_ +
                  " leaves out the energy of some: remove 'fix_modify pe'");
  // The tail's pressure also stands for the energy's jumps at the cutoff, which no force can bias.
  const Fix *barostat = internals::pair_tail(lmp_) ? find_fix(lmp_, is_barostat) : nullptr;
  if (barostat != nullptr)
    throw Failure("under " + title_of(*barostat) +
                  ", a bias on ENERGY needs the pressure to be the slope of the energy, and with "
                  "tail corrections it isn't: use 'pair_modify tail no shift yes'");
}

double EnergyCoupling::potential_energy()
{
  const double force_field = find(energy_id_).compute_scalar();
  double energy = force_field;
  for (Fix *fix : earlier_fixes())
    if (counts_in_energy(*fix)) energy += fix->compute_scalar();
  if (chosen_id_.empty()) return energy;

  // The whole energy has this bias and the later fixes too, as they were on the step before.
  const double chosen = find(chosen_id_).compute_scalar();
  if (nearly_equal(chosen, force_field + lmp_->modify->energy_global())) return energy;
  is_partial_ = !nearly_equal(chosen, energy);
  require_scalable();
  return chosen;
}

Virial EnergyCoupling::virial() const
{
  Virial mine{}, total{};
  for (const Fix *fix : earlier_fixes())
    for (int k = 0; k < virial_size && fix->virial_global_flag != 0 && fix->thermo_virial != 0; ++k)
      mine[k] += fix->virial[k];
  MPI_Allreduce(mine.data(), total.data(), virial_size, MPI_DOUBLE, MPI_SUM, lmp_->world);

  Compute &pressure = find(pressure_id_);
  pressure.compute_vector();
  const Domain &box = *lmp_->domain;
  const double volume = box.xprd * box.yprd * (box.dimension == 3 ? box.zprd : 1);
  for (int k = 0; k < virial_size; ++k)
    total[k] += pressure.vector[k] * volume / lmp_->force->nktv2p;
  // The tail's part becomes the slope of its energy, which is etail / volume.
  if (const auto tail = internals::pair_tail(lmp_))
    for (int k = 0; k < 3; ++k) total[k] += (tail->energy - tail->pressure) / volume;
  return total;
}

void EnergyCoupling::apply(double factor, bool with_virial, Virial &sum)
{
  // LAMMPS tallies energies only on steps that are booked ahead.
  for (const std::string *id : {&energy_id_, &chosen_id_})
    if (!id->empty()) find(*id).addstep(lmp_->update->ntimestep + 1);
  if (factor == 1) return;
  // A plugin's bias shows only by its force.
  if (!std::exchange(is_biased_, true)) require_scalable();
  const Virial scaled = with_virial ? virial() : Virial{};
  for (int k = 0; k < virial_size; ++k) sum[k] += (factor - 1) * scaled[k];
}

} // namespace gpucoord
