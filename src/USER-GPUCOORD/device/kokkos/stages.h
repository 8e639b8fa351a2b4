// Kokkos has no barrier across teams, so only stages that fit in one team can share a launch.
#pragma once

#include "device/kokkos/launch.h"

#include <algorithm>

namespace gpucoord::kokkos {

template <int threads> struct SizedTeam : Team {
  static constexpr int size = threads;
};

template <class Work, int size> struct InSizedTeam {
  Work work;

  GPUCOORD_INLINE void operator()(const Member &member) const
  {
    work(SizedTeam<size>{Team(member)});
  }
};

// Calls work(team) with a SizedTeam, since a stage must know the size at compile time.
template <class Work>
void for_each_sized_team(const char *name, int teams, [[maybe_unused]] int size, const Work &work)
{
  if constexpr (!is_gpu)
    if (size == 1) return for_each_team(name, teams, 1, InSizedTeam<Work, 1>{work});
  for_each_team(name, teams, widest_team, InSizedTeam<Work, widest_team>{work});
}

template <class Tables, class Stage> struct RunIndex {
  Tables tables;
  Stage stage;

  GPUCOORD_INLINE void operator()(int index) const { stage.run(tables, index); }
};

template <class Tables, class Stage> struct RunTeam {
  Tables tables;
  Stage stage;

  template <int size> GPUCOORD_INLINE void operator()(const SizedTeam<size> &team) const
  {
    stage.run(tables, team.member.league_rank(), team);
  }
};

template <class Tables, class Stage>
void run_stage(const Tables &tables, const Stage &stage, int count, [[maybe_unused]] int team_size)
{
  const char *name = "gpucoord::stage";
  if constexpr (is_by_team<Stage>)
    for_each_sized_team(name, count, team_size, RunTeam<Tables, Stage>{tables, stage});
  else
    for_each_index(name, count, RunIndex<Tables, Stage>{tables, stage});
}

// Most stages wait for memory several times on each index, so a GPU's team has time for two turns.
template <class Stage> constexpr int indices_for_one_team = is_by_team<Stage> ? 1 : 128;

// Consecutive stages of these kinds, each of which takes less time than a launch.
template <class... Stages> class SmallStages {
public:
  // Takes them from the front of a queue.
  SmallStages(const Launch *queue, int count)
  {
    while (count_ < lesser(count, longest) && (is_small<Stages>(queue[count_]) || ...)) ++count_;
    std::copy_n(queue, count_, launch_);
  }

  [[nodiscard]] int count() const { return count_; }

  template <class Tables> void run(const Tables &tables, int team_size) const
  {
    for_each_sized_team("gpucoord::stages", 1, team_size, InTeam<Tables>{tables, *this});
  }

  template <class Tables> struct InTeam {
    Tables tables;
    SmallStages stages;

    template <int size> GPUCOORD_INLINE void operator()(const SizedTeam<size> &team) const
    {
      GPUCOORD_UNROLL
      for (int k = 0; k < longest; ++k) {
        if (k >= stages.count_) return;
        if (k > 0) team.barrier();
        (run_if_it_is<Stages>(stages.launch_[k], team), ...);
      }
    }

    template <class Stage, int size>
    GPUCOORD_INLINE void run_if_it_is(const Launch &launch, const SizedTeam<size> &team) const
    {
      if (launch.id != id_of<Stage>) return;
      const auto stage = launch.as<Stage>();
      if constexpr (is_by_team<Stage>)
        stage.run(tables, 0, team);
      else
        for (int index = team.lane; index < launch.count; index += size) stage.run(tables, index);
    }
  };

private:
  static constexpr int longest = 4; // No more follow each other in a usual step.

  template <class Stage> static bool is_small(const Launch &launch)
  {
    return launch.id == id_of<Stage> && launch.count <= indices_for_one_team<Stage>;
  }

  Launch launch_[longest]{};
  int count_ = 0;
};

} // namespace gpucoord::kokkos
