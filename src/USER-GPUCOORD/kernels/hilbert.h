// A curve that visits neighbouring cells one after another, and every aligned cube in one stretch.
#pragma once

#include "core/vec3.h"

#include <cstdint>

namespace gpucoord {

// The place of a cell on the curve through a cube with 2^bits cells a side. Consecutive places
// share a face.
GPUCOORD_INLINE std::uint64_t hilbert_index(Vec3<std::uint32_t> cell, int bits)
{
  std::uint64_t index = 0;
  std::uint32_t parity = 0;
  for (int level = bits - 1; level >= 0; --level) {
    const std::uint32_t x = cell.x >> level & 1U;
    const std::uint32_t y = cell.y >> level & 1U;
    const std::uint32_t z = cell.z >> level & 1U;
    // The octants are visited in Gray-code order.
    const std::uint32_t first = parity ^ x;
    const std::uint32_t second = first ^ y;
    parity = second ^ z;
    index = index << 3U | first << 2U | second << 1U | parity;

    // Turn the octant so that its own curve starts where the last one ended: for each axis,
    // mirror x if its bit is set, else swap it with x.
    cell.x ^= 0U - x;
    const std::uint32_t swap_y = (cell.x ^ cell.y) & (y - 1);
    cell.x ^= swap_y | (0U - y);
    cell.y ^= swap_y;
    const std::uint32_t swap_z = (cell.x ^ cell.z) & (z - 1);
    cell.x ^= swap_z | (0U - z);
    cell.z ^= swap_z;
  }
  return index;
}

} // namespace gpucoord
