// A site is an atom, a centre or a fixed point, as one end of a pair.
#pragma once

#include "core/vec3.h"

#include <cstdint>

namespace gpucoord {

// Two sites with the same key don't pair: they are one and the same, or share an excluded molecule.
using ExclusionKey = double;

struct alignas(32) Site {
  Vec3d position;
  ExclusionKey key;
};

// A site for mixed precision, on a grid that wraps at 2^32. Listed pairs are far closer than that,
// so their differences are exact however large the box.
struct alignas(16) GridSite {
  Vec3<std::uint32_t> position;
  std::uint32_t padding; // Written, so that the whole can be read at once.
};

GPUCOORD_INLINE Vec3<std::uint32_t> to_grid(const Vec3d &position, double steps_per_length)
{
  const Vec3d steps = position * steps_per_length;
  return {static_cast<std::uint32_t>(std::llrint(steps.x)),
          static_cast<std::uint32_t>(std::llrint(steps.y)),
          static_cast<std::uint32_t>(std::llrint(steps.z))};
}

} // namespace gpucoord
