// The loops over tiles on a GPU, which have a file each.
#pragma once

#include "device/cuda/launch.cuh"
#include "kernels/sweep.h"

namespace gpucoord {

void launch(const Gpu &gpu, const SiteTables &tables, const TileSearch &search);
void launch(const Gpu &gpu, const SiteTables &tables, const TilePruning &pruning);
void launch(const Gpu &gpu, const SiteTables &tables, const TileSweep &sweep);

} // namespace gpucoord
