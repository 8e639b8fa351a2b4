#include "lammps/md_system.h"

#include "lammps/atom_access.h"

#include "atom.h"
#include "force.h"
#include "universe.h"
#include "update.h"

#include <algorithm>
#include <iterator>

namespace gpucoord {
namespace {

constexpr double avogadro = 6.02214076e23;
constexpr double elementary_charge = 1.602176634e-19;

struct UnitStyle {
  const char *name;
  double kj_per_mol;
  double amu;
  double e;
};

// The energies of real, metal and electron are fix plumed's, so that both give the same hills.
constexpr UnitStyle unit_styles[] = {
    {"real", 4.184, 1, 1},
    {"metal", 96.48530749925792, 1, 1},
    {"electron", 2625.5257, 1, 1},
    {"si", 1e-3 * avogadro, 1e3 * avogadro, 1 / elementary_charge},
    {"cgs", 1e-10 * avogadro, avogadro, 1 / (2997924580.0 * elementary_charge)},
    {"micro", 1e-18 * avogadro, 1e-12 * avogadro, 1e-12 / elementary_charge},
    {"nano", 1e-24 * avogadro, 1e-18 * avogadro, 1}};

void describe_atoms(LAMMPS_NS::LAMMPS *lmp, Communicator &ranks, MdSystem &system)
{
  require_numbered_atoms(lmp);
  const LAMMPS_NS::Atom &atom = *lmp->atom;
  Needs needs;
  needs.ids = needs.masses = true;
  const Atoms atoms = AtomAccess(lmp, false).frame(needs).atoms;
  system.mass.resize(atom.natoms);
  system.charge.resize(atom.natoms);
  for (int i = 0; i < atoms.count(); ++i) {
    system.mass[atoms.id[i] - 1] = atoms.mass(i);
    system.charge[atoms.id[i] - 1] = atom.q_flag != 0 ? atom.q[i] : 0;
  }
  ranks.sum(system.mass.data(), system.mass.size());
  ranks.sum(system.charge.data(), system.charge.size());
}

} // namespace

std::string partition_suffix(const LAMMPS_NS::LAMMPS *lmp)
{
  return lmp->universe->existflag != 0 ? "." + std::to_string(lmp->universe->iworld) : "";
}

void require_numbered_atoms(LAMMPS_NS::LAMMPS *lmp)
{
  AtomAccess::bring_all_to_host(lmp);
  LAMMPS_NS::Atom &atom = *lmp->atom;
  if (atom.tag_enable == 0 || atom.natoms > MAXSMALLINT || atom.tag_consecutive() == 0)
    throw Failure("PLUMED needs atom IDs from 1 to the number of atoms: see reset_atoms id");
}

MdUnits describe_units(LAMMPS_NS::LAMMPS *lmp)
{
  MdUnits units;
  const std::string name = lmp->update->unit_style;
  units.natural_units = name == "lj";
  if (!units.natural_units) {
    const auto *style = std::find_if(std::begin(unit_styles), std::end(unit_styles),
                                     [&](const UnitStyle &s) { return name == s.name; });
    if (style == std::end(unit_styles))
      throw Failure("units " + name + " are not supported with PLUMED");
    units.energy_in_kj_per_mol = style->kj_per_mol;
    units.mass_in_amu = style->amu;
    units.charge_in_e = style->e;
    units.length_in_nm = 0.1 / lmp->force->angstrom;
    units.time_in_ps = 0.001 / lmp->force->femtosecond;
  }
  return units;
}

MdSystem describe_system(LAMMPS_NS::LAMMPS *lmp, bool with_atoms, Communicator &ranks)
{
  MdSystem system;
  static_cast<MdUnits &>(system) = describe_units(lmp);
  system.boltzmann = lmp->force->boltz;
  system.timestep = lmp->update->dt;
  system.suffix = partition_suffix(lmp);
  if (with_atoms) describe_atoms(lmp, ranks, system);
  return system;
}

} // namespace gpucoord
