#include "kernels/box_motion.h"

#include <algorithm>

namespace gpucoord {

BoxMotion::BoxMotion(const Box &built, const Box &now) : lattice(Lattice::of(now))
{
  const Lattice before = Lattice::of(built);
  const Vec3d corner = built.lo - built.origin();
  double strain2 = 0;
  Vec3d deformation[3];
  for (int axis = 0; axis < 3; ++axis) {
    for (int k = 0; k < 3; ++k)
      strain[axis] += (lattice.vector[k] - before.vector[k]) * before.dual[k][axis];
    strain2 += norm2(strain[axis]);
    translation -= strain[axis] * corner[axis];
    // An open boundary may move without its atoms.
    if (now.periodic[axis]) translation += unit_vector(axis) * (now.lo[axis] - built.lo[axis]);
    deformation[axis] = unit_vector(axis) + strain[axis];
  }
  moved = strain2 != 0 || norm2(translation) != 0;
  // The Frobenius norm bounds how much the strain can shorten a separation.
  shrinkage = std::equal(built.periodic, built.periodic + 3, now.periodic) ? std::sqrt(strain2) : 1;
  if (shrinkage >= 1) return;
  invert(deformation, inverse);
  expansion = 1 / (1 - shrinkage);
}

} // namespace gpucoord
