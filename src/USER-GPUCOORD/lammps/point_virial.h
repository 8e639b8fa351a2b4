// The engine's virial is that of a strain which carries a point along with the atoms. But a point
// stays where it is when a fix changes the box.
#pragma once

#include "core/box.h"
#include "core/pair_term.h"

#include "lammps.h"

#include <array>
#include <optional>

namespace gpucoord {

// The place that stays put while the box dilates. Empty if no fix changes the box.
std::optional<Vec3d> dilation_centre(LAMMPS_NS::LAMMPS *lmp, const Box &box);

// What to add to the virial, given the sum of the gradients on all atoms.
std::array<double, virial_size> virial_of_staying(const Vec3d &point, const Vec3d &gradient,
                                                  const Box &box, const Vec3d &centre);

} // namespace gpucoord
