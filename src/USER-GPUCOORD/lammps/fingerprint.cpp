#include "lammps/fingerprint.h"

#include "lammps/atom_access.h"

#include <cmath>

namespace gpucoord {

double fingerprint_atoms(LAMMPS_NS::LAMMPS *lmp, Communicator &ranks)
{
  Needs needs;
  needs.images = true;
  const Frame frame = AtomAccess(lmp, false).frame(needs);
  // Far coarser than the rounding of a wrap, and far finer than any move worth making. A power of
  // two stays the same when a shrink-wrapped box follows the atoms.
  const Vec3d size = frame.box.bounding_size();
  const double grain = std::ldexp(1, std::ilogb(size.x + size.y + size.z) - 24);

  std::uint32_t total = 0;
  for (int i = 0; i < frame.atoms.count(); ++i) {
    const Vec3d place = frame.atoms.position[i] + frame.atoms.image_shift(i, frame.box.edge);
    std::uint64_t hash = 0;
    for (int axis = 0; axis < 3; ++axis) {
      hash = (hash + std::llround(place[axis] / grain)) * 0x9e3779b97f4a7c15;
      hash ^= hash >> 32;
    }
    total += static_cast<std::uint32_t>(hash);
  }
  return std::fmod(ranks.sum(total), 0x1p32);
}

} // namespace gpucoord
