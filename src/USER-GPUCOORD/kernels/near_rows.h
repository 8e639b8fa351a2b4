// Tells in float which rows of a cluster may be within a radius of a point. It errs only on the
// near side.
#pragma once

#include "kernels/tiles.h"

namespace gpucoord {

// Points are relative to the first row. The rows are kept in the form in which a distance takes
// four instructions: |r - p|^2 - radius^2 = (|r|^2 - radius^2) - 2 r.p + |p|^2.
class NearRows {
public:
  // position_of(row) is a Vec3f.
  template <class PositionOf> GPUCOORD_INLINE NearRows(double radius, const PositionOf &position_of)
  {
    float extent2 = 0;
    GPUCOORD_UNROLL
    for (int row = 0; row < cluster_size; ++row) {
      const Vec3f p = position_of(row);
      minus_twice_[row] = p * -2.0F;
      excess_[row] = norm2(p);
      extent2 = greater(extent2, excess_[row]);
    }
    const float radius2 = padded_radius2(radius, std::sqrt(extent2));
    GPUCOORD_UNROLL
    for (float &entry : excess_) entry -= radius2;
  }

  // A bit for each.
  [[nodiscard]] GPUCOORD_INLINE unsigned near(const Vec3f &p) const
  {
    const float own = norm2(p);
    unsigned bits = 0;
    GPUCOORD_UNROLL
    for (int row = cluster_size - 1; row >= 0; --row) {
#ifdef __CUDA_ARCH__
      // Shifts the sign in.
      bits = __funnelshift_l(__float_as_uint(beyond(row, p, excess_[row] + own)), bits, 1);
#else
      bits = bits << 1U | (beyond(row, p, excess_[row] + own) < 0 ? 1U : 0U);
#endif
    }
    return bits;
  }

  [[nodiscard]] GPUCOORD_INLINE bool any_is_near(const Vec3f &p) const
  {
    float least = beyond(0, p, excess_[0]);
    GPUCOORD_UNROLL
    for (int row = 1; row < cluster_size; ++row)
      least = std::fmin(least, beyond(row, p, excess_[row]));
    return least < -norm2(p);
  }

private:
  [[nodiscard]] GPUCOORD_INLINE float beyond(int row, const Vec3f &p, float start) const
  {
    const Vec3f &r = minus_twice_[row];
    return r.x * p.x + (r.y * p.y + (r.z * p.z + start));
  }

  Vec3f minus_twice_[cluster_size]{};
  float excess_[cluster_size]{};
};

} // namespace gpucoord
