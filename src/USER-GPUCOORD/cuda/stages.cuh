// The stages that have kernels of their own, a file each.
#pragma once

#include "core/frame.h"
#include "core/tiles.h"
#include "cuda/context.cuh"
#include "engine/buffer.h"

namespace gpucoord {

template <class T> using DeviceBuffer = Buffer<T, CudaContext>;

// sort.cu
void select_members(CudaContext &context, DeviceBuffer<char> &scratch, const Atoms &atoms, int bit,
                    int *members);
int *sort_by_key(CudaContext &context, DeviceBuffer<char> &scratch, std::uint64_t *keys, int *order,
                 int count, int key_bits);

// search.cu
SearchCount search_tiles(CudaContext &context, DeviceBuffer<char> &scratch,
                         const TileSearch &search);

// sweep_tiles.cu, sweep_points.cu: these leave their totals for CudaContext::finished_sum.
void launch_sweep(CudaContext &context, const TileSweep &sweep);
void launch_sweep(CudaContext &context, DeviceBuffer<char> &scratch, const PointsSweep &sweep);

} // namespace gpucoord
