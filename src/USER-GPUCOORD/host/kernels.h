// The vectorised loops. kernels.cpp is compiled once for each instruction set.
#pragma once

#include "core/tiles.h"

namespace gpucoord {

// Each takes a range of row clusters, and adds to the sums that it is given.
struct HostKernels {
  const char *name;

  // Draws storage from `count.tiles`, which threads share.
  void (*search)(const TileSearch &search, int begin, int end, SearchCount &count);
  void (*sweep_tiles)(const TileSweep &sweep, int begin, int end, double *totals);

  // Writes this range's share of the column output to `column_share`, unless that is null.
  void (*sweep_points)(const PointsSweep &sweep, int begin, int end, double *column_share,
                       double *totals);
};

extern const HostKernels baseline_kernels;
extern const HostKernels avx2_kernels;
extern const HostKernels avx512_kernels;

} // namespace gpucoord
