#pragma once

#include "core/portable.h"

namespace gpucoord {

// On the host, a team is one thread.
struct SoloTeam {
  static constexpr int size = 1;
  static constexpr int lane = 0;

  static GPUCOORD_INLINE double sum(double own) { return own; }
  static GPUCOORD_INLINE double max(double own) { return own; }
  static GPUCOORD_INLINE bool any(bool own) { return own; }
  static GPUCOORD_INLINE int append(bool has_one, int &count)
  {
    count += has_one ? 1 : 0;
    return count - 1;
  }
};

} // namespace gpucoord
