// The atoms of the components that stay with Colvars. They go through the host.
#pragma once

#include "lammps/atom_access.h"
#include "lammps/mpi_communicator.h"

#include <unordered_map>

namespace gpucoord {

// Tables have three columns and a row for each ID. The gathers are collective.
class ColvarsAtoms {
public:
  using Table = std::vector<double>;

  ColvarsAtoms(LAMMPS_NS::LAMMPS *lmp, MpiCommunicator &ranks)
      : lmp_(lmp), ranks_(ranks), access_(lmp, false)
  {
  }

  void choose(std::vector<double> ids);
  [[nodiscard]] std::size_t size() const { return ids_.size(); }

  // Unless `steady`, the atoms may have changed in any way. The rest rely on the last such call.
  const Table &positions(bool unwrapped, bool steady);
  const Table &masses_and_charges();
  const Table &forces();
  void add_forces(const double *table) const;

private:
  void locate();
  template <class Row> const Table &gather(Table &table, const Row &row_of);

  LAMMPS_NS::LAMMPS *lmp_;
  MpiCommunicator &ranks_;
  AtomAccess access_;
  std::vector<double> ids_;
  std::unordered_map<std::int64_t, int> row_of_id_;
  std::vector<std::pair<int, int>> own_; // Rows, and their atoms on this rank.
  std::int64_t located_at_ = -1;
  Table positions_, scratch_;
};

} // namespace gpucoord
