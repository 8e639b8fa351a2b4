// The atoms of the components that stay with Colvars.
#pragma once

#include "core/communicator.h"
#include "lammps/atom_access.h"
#include "lammps/bias_atoms.h"

#include "atom.h"

#include <numeric>

namespace gpucoord {

// Tables have three columns and a row for each ID. Getting one is collective.
class ColvarsAtoms {
public:
  using Table = std::vector<double>;

  ColvarsAtoms(LAMMPS_NS::LAMMPS *lmp, bool prefer_device, MpiCommunicator &ranks)
      : lmp_(lmp), prefer_device_(prefer_device), ranks_(ranks)
  {
  }

  [[nodiscard]] std::size_t size() const { return ids_.size(); }

  // Before each run. Collective.
  void choose(const std::vector<int> &ids)
  {
    if (!ids.empty() && lmp_->atom->tag_enable == 0) throw Failure("Colvars' groups need atom IDs");
    rows_.resize(ids.size());
    std::iota(rows_.begin(), rows_.end(), 0);
    std::sort(rows_.begin(), rows_.end(),
              [&](std::size_t a, std::size_t b) { return ids[a] < ids[b]; });
    ids_.clear();
    for (const std::size_t row : rows_) ids_.push_back(ids[row]);
    ranks_.guard([&] {
      if (!ids_.empty() && !atoms_)
        atoms_ = std::make_unique<BiasAtoms>(lmp_, prefer_device_, ranks_);
      if (atoms_) atoms_->forget();
      ranks_.agree();
    });
  }

  void send_ahead(bool unwrapped)
  {
    if (!ids_.empty()) atoms_->send_ahead(unwrapped);
  }

  Table positions(bool unwrapped)
  {
    if (!ids_.empty()) atoms_->positions(ids_, unwrapped, Readers::first_rank, vectors_);
    return as_table();
  }

  Table forces()
  {
    if (!ids_.empty()) atoms_->forces(ids_, vectors_);
    return as_table();
  }

  Table masses_and_charges()
  {
    if (ids_.empty()) return {};
    AtomAccess::bring_all_to_host(lmp_);
    const LAMMPS_NS::Atom &all = *lmp_->atom;
    Table table(3 * size());
    for (int atom = 0; atom < all.nlocal; ++atom) {
      const auto found = std::lower_bound(ids_.begin(), ids_.end(), all.tag[atom]);
      if (found == ids_.end() || *found != all.tag[atom]) continue;
      double *row = &table[3 * rows_[found - ids_.begin()]];
      row[0] = all.rmass_flag != 0 ? all.rmass[atom] : all.mass[all.type[atom]];
      row[1] = all.q_flag != 0 ? all.q[atom] : 0;
    }
    ranks_.sum(table.data(), table.size());
    return table;
  }

  // After positions().
  void add_forces(const double *table)
  {
    if (ids_.empty()) return;
    for (std::size_t k = 0; k < size(); ++k) {
      const double *row = table + 3 * rows_[k];
      vectors_[k] = {row[0], row[1], row[2]};
    }
    atoms_->add_forces(vectors_);
  }

private:
  [[nodiscard]] Table as_table() const
  {
    Table table(3 * size());
    for (std::size_t k = 0; k < size(); ++k)
      for (int axis = 0; axis < 3; ++axis) table[3 * rows_[k] + axis] = vectors_[k][axis];
    return table;
  }

  LAMMPS_NS::LAMMPS *lmp_;
  bool prefer_device_;
  MpiCommunicator &ranks_;
  std::unique_ptr<BiasAtoms> atoms_;
  // In the order of the IDs.
  BiasAtoms::Ids ids_;
  std::vector<std::size_t> rows_;
  std::vector<Vec3d> vectors_;
};

} // namespace gpucoord
