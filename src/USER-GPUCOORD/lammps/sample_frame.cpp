#include "lammps/sample_frame.h"

#include "lammps/atom_access.h"
#include "lammps/on_first_rank.h"

#include "atom.h"
#include "domain.h"

#include <algorithm>

namespace gpucoord {

Sample gather_sample(LAMMPS_NS::LAMMPS *lmp, Communicator &ranks)
{
  struct Row {
    std::int64_t id;
    Vec3d position, image;
    double mass, charge;
  };
  AtomAccess::bring_all_to_host(lmp);
  const Frame frame = AtomAccess(lmp, false).frame({true, false, true, true});
  const Atoms &atoms = frame.atoms;
  std::vector<Row> mine(atoms.count());
  for (int i = 0; i < atoms.count(); ++i)
    mine[i] = {atoms.id[i], atoms.position[i], atoms.image_flags(i), atoms.mass(i),
               lmp->atom->q_flag != 0 ? lmp->atom->q[i] : 0};

  std::vector<Row> all = on_first_rank(lmp, ranks, std::move(mine));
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
