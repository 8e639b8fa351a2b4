// Each stage is a launch of its own, since Kokkos has no barrier across teams.
#pragma once

#include "device/kokkos/launch.h"

namespace gpucoord::kokkos {

template <int threads> struct SizedTeam : Team {
  static constexpr int size = threads;
};

template <class Tables, class Stage> struct RunIndex {
  Tables tables;
  Stage stage;

  GPUCOORD_INLINE void operator()(int index) const { stage.run(tables, index); }
};

template <class Tables, class Stage, int size> struct RunTeam {
  Tables tables;
  Stage stage;

  GPUCOORD_INLINE void operator()(const Member &member) const
  {
    stage.run(tables, member.league_rank(), SizedTeam<size>{Team(member)});
  }
};

template <class Tables, class Stage>
void run_stage(const Tables &tables, const Stage &stage, int count, [[maybe_unused]] int team_size)
{
  const char *name = "gpucoord::stage";
  if constexpr (is_by_team<Stage>) {
    if constexpr (!is_gpu)
      if (team_size == 1)
        return for_each_team(name, count, 1, RunTeam<Tables, Stage, 1>{tables, stage});
    for_each_team(name, count, widest_team, RunTeam<Tables, Stage, widest_team>{tables, stage});
  } else {
    for_each_index(name, count, RunIndex<Tables, Stage>{tables, stage});
  }
}

} // namespace gpucoord::kokkos
