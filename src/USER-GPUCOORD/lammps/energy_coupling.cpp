#include "lammps/energy_coupling.h"

#include "core/failure.h"
#include "lammps/atom_access.h"
#include "lammps/sampling_checks.h"

#include "domain.h"
#include "force.h"
#include "modify.h"
#include "update.h"

#include <algorithm>

namespace gpucoord {

using LAMMPS_NS::Compute;
using LAMMPS_NS::Fix;

EnergyCoupling::EnergyCoupling(LAMMPS_NS::LAMMPS *lmp, const Fix *fix, WarnOnce &warn)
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
  if (compute == nullptr) throw Failure("its own compute " + id + " was deleted");
  return *compute;
}

std::vector<Fix *> EnergyCoupling::earlier_fixes() const
{
  Fix **first = lmp_->modify->fix;
  return {first, std::find(first, first + lmp_->modify->nfix, fix_)};
}

int EnergyCoupling::modify(const std::vector<std::string> & /*words*/) { return 0; }

void EnergyCoupling::init(const PlumedInput & /*input*/)
{
  if (is_used_ && LAMMPS_NS::utils::strmatch(lmp_->update->integrate_style, "^respa"))
    throw Failure("ENERGY can't be used under rRESPA");
}

double EnergyCoupling::potential_energy() const
{
  double energy = find(energy_id_).compute_scalar();
  for (Fix *fix : earlier_fixes())
    if (fix->energy_global_flag != 0 && fix->thermo_energy != 0) energy += fix->compute_scalar();
  return energy;
}

std::array<double, virial_size> EnergyCoupling::virial() const
{
  std::array<double, virial_size> total{};
  for (const Fix *fix : earlier_fixes())
    for (int k = 0; k < virial_size && fix->virial_global_flag != 0 && fix->thermo_virial != 0; ++k)
      total[k] += fix->virial[k];
  const std::array<double, virial_size> mine = total;
  MPI_Allreduce(const_cast<double *>(mine.data()), total.data(), virial_size, MPI_DOUBLE, MPI_SUM,
                lmp_->world);

  Compute &pressure = find(pressure_id_);
  pressure.compute_vector();
  const LAMMPS_NS::Domain &box = *lmp_->domain;
  const double volume = box.xprd * box.yprd * (box.dimension == 3 ? box.zprd : 1);
  for (int k = 0; k < virial_size; ++k)
    total[k] += pressure.vector[k] * volume / lmp_->force->nktv2p;
  return total;
}

void EnergyCoupling::apply(double factor, bool with_virial,
                           std::array<double, virial_size> &sum) const
{
  // LAMMPS tallies energies only on steps that are booked ahead.
  find(energy_id_).addstep(lmp_->update->ntimestep + 1);
  if (factor == 1) return;
  check_scaled_fixes(lmp_, fix_, warn_);
  const std::array<double, virial_size> scaled = with_virial ? virial() : decltype(scaled){};
  for (int k = 0; k < virial_size; ++k) sum[k] += (factor - 1) * scaled[k];
  AtomAccess(lmp_, false).change_forces([&](const AtomArray &forces) {
    for (int i = 0; i < forces.count; ++i) forces.add(i, forces[i] * (factor - 1));
  });
}

} // namespace gpucoord
