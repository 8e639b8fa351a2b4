// Launches through Kokkos. All run on the default instance
// of its default space, where LAMMPS's own kernels do, and so in order with those.
#pragma once

#include "device/buffer.h"

#include <Kokkos_Core.hpp>

namespace gpucoord::kokkos {

using Space = Kokkos::DefaultExecutionSpace;
using Member = Kokkos::TeamPolicy<Space>::member_type;

constexpr bool is_gpu = !std::is_same_v<Space, Kokkos::DefaultHostExecutionSpace>;

// On a GPU, whole warps of any make. A CPU has teams of one, except in tests.
constexpr int widest_team = is_gpu ? 64 : 2;

// For work that all threads of a team repeat, or that they often wait for each other in.
#ifdef KOKKOS_ENABLE_CUDA
constexpr int narrowest_team = 32;
#else
constexpr int narrowest_team = widest_team;
#endif

// Every thread of the team must make each call, and gets the same result.
struct Team {
  GPUCOORD_INLINE explicit Team(const Member &own)
      : member(own), lane(own.team_rank()), size(own.team_size())
  {
  }

  GPUCOORD_INLINE void barrier() const { member.team_barrier(); }

  template <class T> [[nodiscard]] GPUCOORD_INLINE T sum(T own) const
  {
    member.team_reduce(Kokkos::Sum<T>(own));
    return own;
  }

  [[nodiscard]] GPUCOORD_INLINE double max(double own) const
  {
    member.team_reduce(Kokkos::Max<double>(own));
    return own;
  }

  [[nodiscard]] GPUCOORD_INLINE double bound(double own) const { return max(own); }

  const Member &member;
  int lane;
  int size;
};

// Without the hint, Kokkos passes a kernel of our size through constant memory, for which the host
// must wait until the one before it has ended.
template <class Policy, class Work>
void start(const char *name, const Policy &policy, const Work &work)
{
  namespace hints = Kokkos::Experimental;
  Kokkos::parallel_for(name, hints::require(policy, hints::WorkItemProperty::HintLightWeight),
                       work);
}

// Calls work(index).
template <class Work> void for_each_index(const char *name, int count, const Work &work)
{
  using Policy = Kokkos::RangePolicy<Space, Kokkos::IndexType<int>, Kokkos::LaunchBounds<256>>;
  start(name, Policy(0, count), work);
}

// A kernel that mostly waits for memory gains by giving up registers, so that more teams fit on a
// multiprocessor. Other makes of GPU read that bound differently, and have not been measured.
#ifdef KOKKOS_ENABLE_CUDA
template <int resident_teams> using TeamBounds = Kokkos::LaunchBounds<widest_team, resident_teams>;
#else
template <int resident_teams> using TeamBounds = Kokkos::LaunchBounds<widest_team>;
#endif

// Calls work(member) in each thread of each team. Work that needs scratch memory says so in its
// team_shmem_size(). Kokkos::PerTeam won't do: a plugin finds only those parts of Kokkos's library
// that LAMMPS's own styles call, and few call that one.
template <int resident_teams = 0, class Work>
void for_each_team(const char *name, int teams, int size, const Work &work)
{
  start(name, Kokkos::TeamPolicy<Space, TeamBounds<resident_teams>>(teams, size), work);
}

} // namespace gpucoord::kokkos
