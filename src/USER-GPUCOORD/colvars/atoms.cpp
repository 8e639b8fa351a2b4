#include "colvars/atoms.h"

#include "atom.h"
#include "domain.h"
#include "neighbor.h"

#include <algorithm>

namespace gpucoord {

void ColvarsAtoms::choose(std::vector<double> ids)
{
  if (!ids.empty() && lmp_->atom->tag_enable == 0) throw Failure("Colvars' groups need atom IDs");
  ids_ = std::move(ids);
  row_of_id_.clear();
  own_.clear();
  positions_.clear();
  for (std::size_t row = 0; row < ids_.size(); ++row)
    row_of_id_[static_cast<std::int64_t>(ids_[row])] = static_cast<int>(row);
  located_at_ = -1;
}

template <class Row>
const ColvarsAtoms::Table &ColvarsAtoms::gather(Table &table, const Row &row_of)
{
  table.assign(3 * ids_.size(), 0);
  for (const auto &[row, atom] : own_) {
    const Vec3d entry = row_of(atom);
    for (int column = 0; column < 3; ++column) table[3 * row + column] = entry[column];
  }
  ranks_.sum(table.data(), table.size());
  return table;
}

void ColvarsAtoms::locate()
{
  own_.clear();
  for (int atom = 0; atom < lmp_->atom->nlocal; ++atom)
    if (const auto found = row_of_id_.find(lmp_->atom->tag[atom]); found != row_of_id_.end())
      own_.emplace_back(found->second, atom);
  const Table &found = gather(scratch_, [](int /*atom*/) { return Vec3d{1, 0, 0}; });
  for (std::size_t row = 0; row < ids_.size(); ++row) {
    if (found[3 * row] != 0) continue;
    ranks_.agree();
    throw Failure("there is no atom " + std::to_string(static_cast<std::int64_t>(ids_[row])));
  }
  located_at_ = lmp_->neighbor->ncalls;
}

const ColvarsAtoms::Table &ColvarsAtoms::positions(bool unwrapped, bool steady)
{
  if (ids_.empty()) return positions_;
  Needs needs;
  needs.ids = needs.images = true;
  static_cast<void>(access_.frame(needs)); // Brings them to the host.
  if (!steady || located_at_ != lmp_->neighbor->ncalls) locate();
  if (!steady) located_at_ = -1; // A trial may yet be undone.
  return gather(positions_, [&](int atom) {
    double x[3];
    std::copy_n(lmp_->atom->x[atom], 3, x);
    if (unwrapped) lmp_->domain->unmap(x, lmp_->atom->image[atom]);
    return Vec3d{x[0], x[1], x[2]};
  });
}

const ColvarsAtoms::Table &ColvarsAtoms::masses_and_charges()
{
  if (!ids_.empty()) AtomAccess::bring_all_to_host(lmp_);
  const LAMMPS_NS::Atom &all = *lmp_->atom;
  return gather(scratch_, [&](int atom) {
    return Vec3d{all.rmass_flag != 0 ? all.rmass[atom] : all.mass[all.type[atom]],
                 all.q_flag != 0 ? all.q[atom] : 0, 0};
  });
}

const ColvarsAtoms::Table &ColvarsAtoms::forces()
{
  AtomAccess::bring_forces_to_host(lmp_);
  return gather(scratch_, [&](int atom) {
    const double *f = lmp_->atom->f[atom];
    return Vec3d{f[0], f[1], f[2]};
  });
}

void ColvarsAtoms::add_forces(const double *table) const
{
  if (ids_.empty()) return;
  access_.change_forces([&](const AtomArray &forces) {
    for (const auto &[row, atom] : own_)
      forces.add(atom, {table[3 * row], table[3 * row + 1], table[3 * row + 2]});
  });
}

} // namespace gpucoord
