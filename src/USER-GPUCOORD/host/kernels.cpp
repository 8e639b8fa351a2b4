#include "host/kernels.h"

#include "host/find_near.h"
#include "host/search.h"
#include "host/sweep_points.h"
#include "host/sweep_tiles.h"

namespace gpucoord {

#if GPUCOORD_SIMD_BYTES == 64
const HostKernels avx512_kernels{"avx512", search_clusters, sweep_tiles, sweep_points, find_near};
#elif GPUCOORD_SIMD_BYTES == 32
const HostKernels avx2_kernels{"avx2", search_clusters, sweep_tiles, sweep_points, find_near};
#else
const HostKernels baseline_kernels{"baseline", search_clusters, sweep_tiles, sweep_points,
                                   find_near};
#endif

} // namespace gpucoord
