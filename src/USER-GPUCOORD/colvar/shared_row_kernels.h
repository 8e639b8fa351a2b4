// The gradients of rows that all ranks share, such as ions. Those of a linear term don't depend on
// the bias, so the ranks can add them up with the values, and need no all-reduce on the way back.
#pragma once

#include "colvar/walk.h"

namespace gpucoord {

// Calls use(term, row, gradient) in one lane, with this rank's part, if the task is a row's first.
template <class Team, class Use>
GPUCOORD_INLINE void with_row_gradient(const Step &step, int task, bool backward, const Team &team,
                                       const Use &use)
{
  const int number = step.term_of_task[task];
  const TermView &term = step.term[number];
  const int row = task - term.first_task;
  if (row >= term.row_count || walk_is_idle(step, number, backward)) return;
  Vec3d sum{};
  for (int slice = team.lane; slice < term.slices; slice += Team::size)
    sum += step.task_gradient[task + slice * term.row_count];
  sum = {team.sum(sum.x), team.sum(sum.y), team.sum(sum.z)};
  if (team.lane == 0) use(number, row, sum);
}

template <> struct Kernel<Stage::sum_row_gradients> : ByTeam, Unfused {
  template <class Team>
  static GPUCOORD_INLINE void run(const Step &step, const Launch & /*launch*/, int task,
                                  const Team &team)
  {
    with_row_gradient(step, task, false, team, [&](int term, int row, const Vec3d &own) {
      step.term[term].row_gradient[row] = own;
    });
  }
};

// The backward walk brings this rank's part, so this adds the other ranks'.
template <> struct Kernel<Stage::pull_shared_rows> : ByTeam, Unfused {
  template <class Team>
  static GPUCOORD_INLINE void run(const Step &step, const Launch & /*launch*/, int task,
                                  const Team &team)
  {
    with_row_gradient(step, task, true, team, [&](int number, int row, const Vec3d &own) {
      const TermView &term = step.term[number];
      step.scatter_gradient(step.set[term.rows].member[row],
                            (term.row_gradient[row] - own) * step.weight[number],
                            1 / step.gradient_bound());
    });
  }
};

} // namespace gpucoord
