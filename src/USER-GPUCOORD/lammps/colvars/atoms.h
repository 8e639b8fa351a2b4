// The atoms of the components that stay with Colvars. They go through the host.
#pragma once

#include "core/communicator.h"
#include "lammps/atom_access.h"

#include "atom.h"
#include "domain.h"
#include "neighbor.h"

#include <unordered_map>

namespace gpucoord {

// Tables have three columns and a row for each ID. Getting one is collective.
class ColvarsAtoms {
public:
  using Table = std::vector<double>;

  ColvarsAtoms(LAMMPS_NS::LAMMPS *lmp, Communicator &ranks) : lmp_(lmp), ranks_(ranks) {}

  [[nodiscard]] std::size_t size() const { return ids_.size(); }

  void choose(std::vector<int> ids)
  {
    if (!ids.empty() && lmp_->atom->tag_enable == 0) throw Failure("Colvars' groups need atom IDs");
    ids_ = std::move(ids);
    row_of_id_.clear();
    for (std::size_t row = 0; row < ids_.size(); ++row) row_of_id_[ids_[row]] = row;
    own_.clear();
    located_at_ = -1;
  }

  // Unless `steady`, the atoms may have changed in any way. The rest rely on the last such call.
  Table positions(bool unwrapped, bool steady)
  {
    if (ids_.empty()) return {};
    Needs needs;
    needs.ids = needs.images = true;
    AtomAccess(lmp_, false).sync(needs);
    if (!steady || located_at_ != lmp_->neighbor->ncalls) locate();
    located_at_ = steady ? lmp_->neighbor->ncalls : -1; // A trial may yet be undone.
    return gather([&](int atom, double *row) {
      std::copy_n(lmp_->atom->x[atom], 3, row);
      if (unwrapped) lmp_->domain->unmap(row, lmp_->atom->image[atom]);
    });
  }

  Table masses_and_charges()
  {
    if (!ids_.empty()) AtomAccess::bring_all_to_host(lmp_);
    const LAMMPS_NS::Atom &all = *lmp_->atom;
    return gather([&](int atom, double *row) {
      row[0] = all.rmass_flag != 0 ? all.rmass[atom] : all.mass[all.type[atom]];
      row[1] = all.q_flag != 0 ? all.q[atom] : 0;
    });
  }

  Table forces()
  {
    AtomAccess::bring_forces_to_host(lmp_);
    return gather([&](int atom, double *row) { std::copy_n(lmp_->atom->f[atom], 3, row); });
  }

  void add_forces(const double *table) const
  {
    if (ids_.empty()) return;
    AtomAccess(lmp_, false).change_forces([&](const AtomArray &forces) {
      for (const auto &[row, atom] : own_)
        forces.add(atom, {table[3 * row], table[3 * row + 1], table[3 * row + 2]});
    });
  }

private:
  template <class Fill> Table gather(const Fill &fill_row)
  {
    Table table(3 * ids_.size());
    for (const auto &[row, atom] : own_) fill_row(atom, &table[3 * row]);
    ranks_.sum(table.data(), table.size());
    return table;
  }

  void locate()
  {
    own_.clear();
    for (int atom = 0; atom < lmp_->atom->nlocal; ++atom)
      if (const auto found = row_of_id_.find(lmp_->atom->tag[atom]); found != row_of_id_.end())
        own_.emplace_back(found->second, atom);
    const Table owners = gather([](int /*atom*/, double *row) { row[0] = 1; });
    for (std::size_t row = 0; row < ids_.size(); ++row) {
      if (owners[3 * row] != 0) continue;
      ranks_.agree();
      throw Failure("there is no atom " + std::to_string(ids_[row]));
    }
  }

  LAMMPS_NS::LAMMPS *lmp_;
  Communicator &ranks_;
  std::vector<int> ids_;
  std::unordered_map<std::int64_t, std::size_t> row_of_id_;
  std::vector<std::pair<std::size_t, int>> own_; // Rows, and their atoms on this rank.
  std::int64_t located_at_ = -1;                 // LAMMPS's count of list builds.
};

} // namespace gpucoord
