#include "core/drift.h"

#include <algorithm>

namespace gpucoord {

BoxMotion::BoxMotion(const Box &built, const Box &now, double radius, double reach)
    : lattice(Lattice::of(now))
{
  const Lattice before = Lattice::of(built);
  const Vec3d corner = built.lo - built.origin();
  double strain2 = 0;
  for (int axis = 0; axis < 3; ++axis) {
    for (int k = 0; k < 3; ++k)
      strain[axis] += (lattice.vector[k] - before.vector[k]) * before.dual[k][axis];
    strain2 += norm2(strain[axis]);
    translation -= strain[axis] * corner[axis];
    // An open boundary may move without its atoms.
    if (now.periodic[axis]) translation += unit_vector(axis) * (now.lo[axis] - built.lo[axis]);
  }
  // The Frobenius norm bounds how much the strain can shorten a separation.
  allowed_drift = (radius * (1 - std::sqrt(strain2)) - reach) / 2;
  if (!std::equal(built.periodic, built.periodic + 3, now.periodic)) allowed_drift = -1;
}

void MarginTuner::learn(double drift, long sweeps, double build_cost)
{
  const double narrowest = 0.02 * reach_;
  const double widest = 0.35 * reach_;
  // A sweep costs about (1.3 reach + margin)^3, since clusters have a size of their own, and a list
  // lasts margin / closing_speed sweeps. This is near the minimum of their sum.
  const double closing_speed = 2 * drift / static_cast<double>(std::max(sweeps, 1L));
  const double best = std::sqrt(closing_speed * build_cost * 1.3 * reach_ / 3);
  // If no margin would last two sweeps, as when atoms jump or calls are rare, it is only a burden.
  const double target =
      2 * closing_speed > widest ? narrowest : std::clamp(best, narrowest, widest);
  margin_ = (margin_ + target) / 2;
}

} // namespace gpucoord
