// Every stage's kernel but the walks', for a backend to compile.
#pragma once

#include "colvar/backward_kernels.h"
#include "colvar/forward_kernels.h"
#include "colvar/order/cluster_kernels.h"
#include "colvar/order/term_kernels.h"
#include "colvar/order/vector_kernels.h"
#include "colvar/order/weight_kernels.h"
#include "colvar/shared_row_kernels.h"
#include "neighbor/halo_kernels.h"
#include "neighbor/pick_kernels.h"
#include "neighbor/set_kernels.h"
#include "neighbor/shared_kernels.h"

namespace gpucoord {

template <Stage stage> constexpr bool is_by_team = std::is_base_of_v<ByTeam, Kernel<stage>>;
template <Stage stage> constexpr bool is_unfused = std::is_base_of_v<Unfused, Kernel<stage>>;

// Calls use() with the stage as a compile-time constant.
template <int candidate = 0, class Use> GPUCOORD_INLINE void with_stage(Stage stage, const Use &use)
{
  if constexpr (candidate < static_cast<int>(Stage::count)) {
    if (static_cast<int>(stage) == candidate)
      use(std::integral_constant<Stage, static_cast<Stage>(candidate)>{});
    else
      with_stage<candidate + 1>(stage, use);
  }
}

} // namespace gpucoord
