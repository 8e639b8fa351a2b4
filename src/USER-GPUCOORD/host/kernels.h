// The vectorised loops. kernels.cpp is compiled once for each instruction set.
#pragma once

#include "core/tiles.h"

namespace gpucoord {

// A block around a point, in which each axis wraps by itself.
struct NearScan {
  const double *position; // Three for each atom.
  int count;
  Vec3d centre;
  Vec3d period; // Zero for an open direction.
  Vec3d reach;
};

// The first three take a range of row clusters, and add to the sums that they are given.
struct HostKernels {
  const char *name;

  // Draws storage from `count.tiles`, which threads share.
  void (*search)(const TileSearch &search, int begin, int end, SearchCount &count);
  void (*sweep_tiles)(const TileSweep &sweep, int begin, int end, double *totals);

  // Writes this range's share of the column output to `column_share`, unless that is null.
  void (*sweep_points)(const PointsSweep &sweep, int begin, int end, double *column_share,
                       double *totals);

  // Lists up to `capacity` atoms, among them all in the block. Returns how many there are, or -1 if
  // a coordinate is not finite.
  int (*find_near)(const NearScan &scan, int *near, int capacity);
};

extern const HostKernels baseline_kernels;
extern const HostKernels avx2_kernels;
extern const HostKernels avx512_kernels;

} // namespace gpucoord
