// The engine's virial is that of a strain which carries a point along with the atoms. But a point
// stays where it is when a fix changes the box.
#pragma once

#include "core/pair_term.h"
#include "graph/engine.h"

#include "fix.h"
#include "lammps.h"

#include <optional>

namespace gpucoord {

inline Vec3d lengths_of(const Box &box) { return {box.edge[0].x, box.edge[1].y, box.edge[2].z}; }
inline Vec3d middle_of(const Box &box) { return box.lo + lengths_of(box) * 0.5; }

// The place that stays put while the box dilates: the one that a barostat tells, or else the
// middle. Empty if no fix changes the box.
std::optional<Vec3d> dilation_centre(LAMMPS_NS::LAMMPS *lmp, const Box &box);

// What to add to the virial, given the sum of the gradients on all atoms.
Virial virial_of_staying(const Vec3d &point, const Vec3d &gradient, const Box &box,
                         const Vec3d &centre);

// The same for an engine's points. Where no fix tells that place, it finds it from how the box
// moves.
class PointVirial {
public:
  explicit PointVirial(LAMMPS_NS::LAMMPS *lmp) : lmp_(lmp) {}

  // At the start of each run, before which commands may have changed the box.
  void set_up(const Box &box);

  // What to add to the engine's virial.
  Virial of_staying(const std::vector<FixedPointGradient> &points, const Box &box);

private:
  std::optional<Vec3d> observed_centre(const Box &box);

  LAMMPS_NS::LAMMPS *lmp_;
  const LAMMPS_NS::Fix *last_changer_ = nullptr; // It may be gone.
  std::optional<Box> last_box_;
  std::array<double, 3> off_middle_{}; // Of that place, in box lengths, as the box has shown it.
};

} // namespace gpucoord
