#include "lammps/sample_frame.h"

#include "lammps/atom_access.h"

#include "atom.h"
#include "domain.h"

#include <algorithm>
#include <numeric>

namespace gpucoord {

Sample gather_sample(LAMMPS_NS::LAMMPS *lmp, Communicator &ranks)
{
  struct Row {
    std::int64_t id;
    Vec3d position, image;
    double mass, charge;
  };
  if (lmp->atom->natoms > MAXSMALLINT) throw Failure("a file can have at most 2^31 atoms");
  AtomAccess::bring_all_to_host(lmp);
  const Frame frame = AtomAccess(lmp, false).frame({true, false, true, true});
  const Atoms &atoms = frame.atoms;
  std::vector<Row> mine(atoms.count());
  for (int i = 0; i < atoms.count(); ++i)
    mine[i] = {atoms.id[i], atoms.position[i], atoms.image_flags(i), atoms.mass(i),
               lmp->atom->q_flag != 0 ? lmp->atom->q[i] : 0};

  const std::vector<int> counts = ranks.all_gather(atoms.count());
  std::vector<int> starts(counts.size() + 1);
  std::partial_sum(counts.begin(), counts.end(), starts.begin() + 1);
  std::vector<Row> all(ranks.rank() == 0 ? starts.back() : 0);
  ranks.agree();
  MPI_Datatype row{};
  MPI_Type_contiguous(sizeof(Row), MPI_BYTE, &row);
  MPI_Type_commit(&row);
  MPI_Gatherv(mine.data(), atoms.count(), row, all.data(), const_cast<int *>(counts.data()),
              starts.data(), row, 0, lmp->world);
  MPI_Type_free(&row);

  std::sort(all.begin(), all.end(), [](const Row &a, const Row &b) { return a.id < b.id; });
  Sample sample{frame.box, lmp->domain->dimension == 2, {}, {}, {}, {}, {}};
  for (const Row &atom : all) {
    sample.ids.push_back(atom.id);
    sample.positions.push_back(atom.position);
    sample.images.push_back({static_cast<int>(atom.image.x), static_cast<int>(atom.image.y),
                             static_cast<int>(atom.image.z)});
    sample.masses.push_back(atom.mass);
    sample.charges.push_back(atom.charge);
  }
  return sample;
}

} // namespace gpucoord
