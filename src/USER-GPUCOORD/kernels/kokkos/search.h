// The outer list, with a team for each row cluster.
#pragma once

#include "device/kokkos/launch.h"
#include "kernels/team_search.h"

namespace gpucoord::kokkos {

struct FindTiles {
  SiteTables tables;
  TileSearch search;

  [[nodiscard]] std::size_t team_shmem_size(int /*team_size*/) const
  {
    return sizeof(SearchMemory) + alignof(SearchMemory);
  }

  GPUCOORD_INLINE void operator()(const Member &member) const
  {
    const Team team(member);
    auto *memory = static_cast<SearchMemory *>(
        member.team_scratch(0).get_shmem_aligned(sizeof(SearchMemory), alignof(SearchMemory)));
    TeamSearch<Team>(tables, search, member.league_rank() * search.cluster_stride, team, *memory)
        .run();
  }
};

} // namespace gpucoord::kokkos
