#include "lammps/colvar_handle.h"

#include "graph/backends.h"
#include "lammps/atom_access.h"
#include "lammps/errors.h"
#include "lammps/md_system.h"
#include "lammps/mpi_communicator.h"

#include "atom.h"
#include "citeme.h"
#include "group.h"

namespace gpucoord {
namespace {

std::vector<std::string> parameters_of(const Colvar &colvar)
{
  std::vector<std::string> names;
  for (const SitePart *part : parts_of(colvar))
    for (const std::string &name : part->parameter)
      if (!name.empty()) names.push_back(name);
  return names;
}

void require_atom_data(const LAMMPS_NS::Atom &atom, const Colvar &colvar)
{
  const Traits &traits = colvar.traits();
  if (traits.excludes_molecules && atom.molecule_flag == 0)
    throw Failure("'exclude molecule' needs an atom style with molecule IDs");
  if (traits.needs_ids && atom.tag_enable == 0) throw Failure("a cluster needs atom IDs");
  for (const SitePart *part : parts_of(colvar)) {
    if (part->kind == SitePart::Kind::molecule_centres && atom.molecule_flag == 0)
      throw Failure("'per molecule' needs an atom style with molecule IDs");
    if (atom.tag_enable == 0 && (!part->ids.empty() || part->whole == Whole::by_chain))
      throw Failure(
          std::string(traits.own.listed_pairs != 0 ? "'pairs'" : "a list of IDs or 'whole chain'") +
          " needs atom IDs");
  }
}

} // namespace

ColvarHandle::ColvarHandle(LAMMPS_NS::LAMMPS *lmp, std::string who, Colvar colvar)
    : point(lmp, parameters_of(colvar)), lmp_(lmp), who_(std::move(who)),
      colvar_(std::move(colvar)), moves_in_steps_(!colvar_.has_slope())
{
  find_groups();
  for (int node = 0; node < colvar_.graph.size() && lmp->citeme != nullptr; ++node)
    if (const char *citation = colvar_.graph.traits(node).own.citation)
      lmp->citeme->add(std::string("USER-GPUCOORD. ") + citation + "\n\n");
  MpiCommunicator ranks(lmp->world);
  collectively(lmp_, who_, ranks, [&] {
    const bool kokkos_has_gpu = has_kokkos_backend() && kokkos_device(lmp).is_gpu;
    if (colvar_.device == Device::gpu && !kokkos_has_gpu && !gpu_problem().empty())
      throw Failure("'device gpu' needs a usable GPU, but " + gpu_problem());
    if (colvar_.device == Device::kokkos && lmp->kokkos == nullptr)
      throw Failure("'device kokkos' needs LAMMPS's KOKKOS package, and its switch '-k on'");
    if (colvar_.device == Device::kokkos && !has_kokkos_backend())
      throw Failure("'device kokkos' needs a build with -D GPUCOORD_KOKKOS_BACKEND=on");
    ranks.agree();
  });
}

bool ColvarHandle::is_tied_to_box() const
{
  for (const SitePart *part : parts_of(colvar_))
    if (part->kind == SitePart::Kind::point) return true;
  return colvar_.traits().has_axes;
}

Colvar ColvarHandle::to_evaluate() const
{
  Colvar copy = colvar_;
  const std::vector<const SitePart *> defined = parts_of(colvar_);
  const std::vector<SitePart *> copied = parts_of(copy);
  for (std::size_t k = 0; k < defined.size(); ++k)
    if (chained.count(defined[k]) != 0) copied[k]->whole = Whole::by_chain;
  return copy;
}

void ColvarHandle::hold_masses(Communicator &ranks) const
{
  for (const SitePart *part : parts_of(colvar_)) {
    if (!part->held_masses || !part->held_masses->empty()) continue;
    require_numbered_atoms(lmp_);
    Needs needs;
    needs.ids = needs.masses = true;
    const Atoms atoms = AtomAccess(lmp_, false).frame(needs).atoms;
    std::vector<double> masses(lmp_->atom->natoms);
    for (int i = 0; i < atoms.count(); ++i) masses[atoms.id[i] - 1] = atoms.mass(i);
    ranks.sum(masses.data(), masses.size());
    *part->held_masses = std::move(masses);
  }
}

bool ColvarHandle::groups_exist() const
{
  for (const SitePart *part : parts_of(colvar_))
    if (!part->group.empty() && lmp_->group->find(part->group) < 0) return false;
  return true;
}

bool ColvarHandle::find_groups()
{
  return or_lammps_error(lmp_, who_, [&] {
    require_atom_data(*lmp_->atom, colvar_);
    bool moved = has_dynamic_group_ = false;
    for (SitePart *part : parts_of(colvar_)) {
      if (part->group.empty()) continue;
      const int index = lmp_->group->find(part->group);
      if (index < 0) throw Failure("group '" + part->group + "' does not exist");
      const int bit = lmp_->group->bitmask[index];
      if (std::exchange(part->bit, bit) != bit) moved = true;
      if (lmp_->group->dynamic[index] != 0) has_dynamic_group_ = true;
    }
    return moved;
  });
}

void ColvarHandle::evaluate_point(bool in_force_call)
{
  or_lammps_error(lmp_, who_, [&] { point.evaluate(in_force_call); });
}

} // namespace gpucoord
