// How far atoms and box have moved since the masks were built, and how much margin to allow for it.
#pragma once

#include "core/tiles.h"

namespace gpucoord {

// Carries an anchor along with the box. What is left of an atom's motion is its drift.
struct BoxMotion {
  Lattice lattice; // The present one.
  Vec3d strain[3]{};
  Vec3d translation{};
  double allowed_drift = 0; // Negative if the box alone has used up the margin.

  BoxMotion() = default;

  // A pair that was beyond `radius` in `built` stays beyond `reach` in `now` while no atom drifts
  // further than allowed. Positions are relative to built.origin().
  BoxMotion(const Box &built, const Box &now, double radius, double reach);

  [[nodiscard]] GPUCOORD_INLINE Vec3d carry(const Anchor &anchor) const
  {
    const Vec3d p = as<double>(anchor.position);
    return p + translation + strain[0] * p.x + strain[1] * p.y + strain[2] * p.z;
  }
};

// A wide margin puts idle pairs into every sweep, and a narrow one forces rebuilds. Balances them
// from the drift alone, never from timings, so that runs repeat to the bit.
class MarginTuner {
public:
  explicit MarginTuner(double reach) : reach_(reach), margin_(0.1 * reach) {}

  [[nodiscard]] double margin() const { return margin_; }

  // The last list ended with this drift after this many sweeps. `build_cost` is in sweeps.
  void learn(double drift, long sweeps, double build_cost);

private:
  double reach_;
  double margin_;
};

} // namespace gpucoord
