#include "lammps/colvar_handle.h"

#include "backend/processors.h"
#include "lammps/atom_access.h"
#include "lammps/errors.h"
#include "lammps/mpi_communicator.h"

#include "atom.h"
#include "group.h"

#include <utility>

namespace gpucoord {
namespace {

std::vector<std::string> parameters_of(const Field &field)
{
  std::vector<std::string> names;
  for (const SiteList *side : field.sides())
    for (const SitePart &part : *side)
      for (const std::string &name : part.parameter)
        if (!name.empty()) names.push_back(name);
  return names;
}

void require_atom_data(const LAMMPS_NS::Atom &atom, const Field &field)
{
  if (field.exclude_molecules && atom.molecule_flag == 0)
    throw Failure("'exclude molecule' needs an atom style with molecule IDs");
  for (int k = 0; k < field.chain.size() && atom.tag_enable == 0; ++k)
    if (std::holds_alternative<Cluster>(field.chain[k].operation))
      throw Failure("a cluster needs atom IDs");
  for (const SiteList *side : field.sides()) {
    for (const SitePart &part : *side) {
      if (part.kind == SitePart::Kind::molecule_centres && atom.molecule_flag == 0)
        throw Failure("'per molecule' needs an atom style with molecule IDs");
      if (atom.tag_enable == 0 && (!part.ids.empty() || part.whole == Whole::by_chain))
        throw Failure(std::string(field.pairs ? "'pairs'" : "a list of IDs or 'whole chain'") +
                      " needs atom IDs");
    }
  }
}

} // namespace

ColvarHandle::ColvarHandle(LAMMPS_NS::LAMMPS *lmp, std::string who, Colvar colvar)
    : point(lmp, parameters_of(colvar.field)), lmp_(lmp), who_(std::move(who)),
      colvar_(std::move(colvar))
{
  find_groups();
  MpiCommunicator ranks(lmp->world);
  collectively(lmp_, who_, ranks, [&] {
    const bool kokkos_has_gpu = has_kokkos_backend() && AtomAccess::atoms_are_on_gpu(lmp);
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
  const Field &field = colvar_.field;
  for (const SiteList *side : field.sides())
    for (const SitePart &part : *side)
      if (part.kind == SitePart::Kind::point) return true;
  return field.distance.value_or(-1) >= 0 || field.chain.has_axes();
}

bool ColvarHandle::moves_in_steps() const
{
  const Field &field = colvar_.field;
  if (!field.is_order_parameter())
    return !field.distance && field.function.tied() == sharp_cutoff(field.function.cutoff).tied();
  const auto *cluster = std::get_if<Cluster>(&field.chain[field.chain.size() - 1].operation);
  return cluster != nullptr && cluster->counts_sites;
}

bool ColvarHandle::groups_exist() const
{
  for (const SiteList *side : colvar_.field.sides())
    for (const SitePart &part : *side)
      if (!part.group.empty() && lmp_->group->find(part.group) < 0) return false;
  return true;
}

bool ColvarHandle::find_groups()
{
  return or_lammps_error(lmp_, who_, [&] {
    require_atom_data(*lmp_->atom, colvar_.field);
    bool moved = has_dynamic_group_ = false;
    for (SiteList *side : colvar_.field.sides()) {
      for (SitePart &part : *side) {
        if (part.group.empty()) continue;
        const int index = lmp_->group->find(part.group);
        if (index < 0) throw Failure("group '" + part.group + "' does not exist");
        const int bit = lmp_->group->bitmask[index];
        if (std::exchange(part.bit, bit) != bit) moved = true;
        if (lmp_->group->dynamic[index] != 0) has_dynamic_group_ = true;
      }
    }
    return moved;
  });
}

} // namespace gpucoord
