// The rotation that best lays a reference on some positions, by Horn's quaternions: J. Opt. Soc.
// Am. A 4, 629 (1987).
#pragma once

#include "core/vec3.h"

#include <array>
#include <vector>

namespace gpucoord {

// Where the reference's own three axes point after it.
using Axes = std::array<Vec3d, 3>;

// The weighted centre of the reference is at zero.
struct FitReference {
  const std::vector<Vec3d> &points;
  const std::vector<double> &weights;
};

Axes best_fit(const FitReference &reference, const std::vector<Vec3d> &positions);
// From the gradients by those axes to the gradients by the positions.
std::vector<Vec3d> best_fit_backward(const FitReference &reference,
                                     const std::vector<Vec3d> &positions, const Axes &axes,
                                     const Axes &by_axis);

inline Vec3d along(const Axes &axes, const Vec3d &coordinates)
{
  return axes[0] * coordinates.x + axes[1] * coordinates.y + axes[2] * coordinates.z;
}

} // namespace gpucoord
