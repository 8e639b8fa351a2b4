#pragma once

#include "core/portable.h"

namespace gpucoord {
namespace { // So that each instruction set has its own copy of all that a team runs.

// On the host, a team is one thread.
struct SoloTeam {
  static constexpr int size = 1;
  static constexpr int lane = 0;

  static GPUCOORD_INLINE double sum(double own) { return own; }
  static GPUCOORD_INLINE double max(double own) { return own; }
  static GPUCOORD_INLINE double bound(double own) { return own; }
};

} // namespace
} // namespace gpucoord
