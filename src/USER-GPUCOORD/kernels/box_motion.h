// How the box has changed since the sites were sorted.
#pragma once

#include "core/box.h"

namespace gpucoord {

// Carries a reference position along with the box. What is left of a site's motion is its drift.
// Positions are relative to the origin of the box as it was built.
struct BoxMotion {
  Lattice lattice; // The present one.
  Vec3d strain[3]{};
  Vec3d translation{};
  Vec3d inverse[3]{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
  double shrinkage = 0; // No separation has lost a larger share of its length to the strain.
  double expansion = 1; // Makes up for that.
  bool moved = false;

  BoxMotion() = default;
  BoxMotion(const Box &built, const Box &now);

  // A pair that was beyond cutoff + skin stays beyond the cutoff while no site drifts further than
  // this. It is negative if the box alone has used up the skin.
  [[nodiscard]] double allowed_drift(double cutoff, double skin) const
  {
    return ((cutoff + skin) * (1 - shrinkage) - cutoff) / 2;
  }

  [[nodiscard]] GPUCOORD_INLINE Vec3d carry(const Vec3d &p) const
  {
    return moved ? p + translation + strain[0] * p.x + strain[1] * p.y + strain[2] * p.z : p;
  }

  [[nodiscard]] GPUCOORD_INLINE Vec3d carry_back(const Vec3d &p) const
  {
    const Vec3d q = p - translation;
    return {dot(inverse[0], q), dot(inverse[1], q), dot(inverse[2], q)};
  }
};

} // namespace gpucoord
