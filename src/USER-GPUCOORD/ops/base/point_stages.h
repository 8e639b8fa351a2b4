// The stages before and after the tasks of the points path.
#pragma once

#include "kernels/points.h"

namespace gpucoord {

// Adds up the slices of each row into its first, and then the rows of the span. Where only the
// total is needed, the spans are over the tasks.
struct SumPointRows {
  static constexpr Kernel kernel = Kernel{"sum rows"}.over_spans();

  const Span *spans;
  PairSum *span_sum;

  template <class Team>
  GPUCOORD_INLINE void run(const PointTables &tables, int task, const Team &team) const
  {
    const Span span = spans[task];
    if (tables.active[span.owner] == 0) return;
    const PointSum &pairs = tables.point_sum[span.owner];
    PairSum *first = tables.task_sum + pairs.first_task;
    PairSum sum{};
    for (int row = span.begin + team.lane; row < span.end; row += Team::size) {
      PairSum own = first[row];
      if (!pairs.linear) {
        for (int slice = 1; slice < pairs.slices; ++slice)
          own += first[slice * pairs.row_count + row];
        first[row] = own;
        pairs.number[row] = own.value;
      }
      sum += own;
    }
    sum = team_sum(team, sum);
    if (team.lane == 0) span_sum[task] = sum;
  }
};

// Calls use(array, row, gradient) in one lane, with this rank's part, if the task is a row's first.
template <class Team, class Use>
GPUCOORD_INLINE void with_row_gradient(const PointTables &tables, int task, bool backward,
                                       const Team &team, const Use &use)
{
  const int array = tables.sum_of_task[task];
  const PointSum &pairs = tables.point_sum[array];
  const int row = task - pairs.first_task;
  if (row >= pairs.row_count || sum_is_idle(tables, array, backward)) return;
  Vec3d sum{};
  for (int slice = team.lane; slice < pairs.slices; slice += Team::size)
    sum += tables.task_gradient[task + slice * pairs.row_count];
  sum = {team.sum(sum.x), team.sum(sum.y), team.sum(sum.z)};
  if (team.lane == 0) use(array, row, sum);
}

// For rows that all ranks share, such as ions. The gradient of a total doesn't depend on the bias,
// so the ranks can add it up with the values, and need no all-reduce on the way back.
struct SumRowGradients {
  static constexpr Kernel kernel = Kernel{"sum row gradients"}.in_teams().alone();

  template <class Team>
  static GPUCOORD_INLINE void run(const PointTables &tables, int task, const Team &team)
  {
    with_row_gradient(tables, task, false, team, [&](int array, int row, const Vec3d &own) {
      tables.point_sum[array].row_gradient[row] = own;
    });
  }
};

// The backward tasks bring this rank's part of those.
struct AddOtherRanksRows {
  static constexpr Kernel kernel = Kernel{"add other ranks' rows"}.in_teams().alone();

  template <class Team>
  static GPUCOORD_INLINE void run(const PointTables &tables, int task, const Team &team)
  {
    with_row_gradient(tables, task, true, team, [&](int array, int row, const Vec3d &own) {
      const PointSum &pairs = tables.point_sum[array];
      tables.scatter_gradient(tables.set[pairs.rows].member[row],
                              (pairs.row_gradient[row] - own) * tables.adjoint[array],
                              1 / tables.gradient_bound());
    });
  }
};

// Only the device knows how many bodies were touched, so each index takes every stride-th of them.
struct SpreadScattered {
  static constexpr Kernel kernel{"spread scattered"};

  int stride;

  GPUCOORD_INLINE void run(const PointTables &tables, int first) const
  {
    const double bound = tables.gradient_bound() * tables.spread_factor;
    const auto count = static_cast<int>(tables.backward->touched_count);
    for (int k = first; k < count; k += stride) {
      const int body = tables.touched[k];
      const ScatteredSum sum = tables.scattered[body];
      tables.scattered[body] = {};
      if (bound == 0) continue;
      const auto share = [&](int axis) {
        return static_cast<double>(static_cast<std::int64_t>(sum.entry[axis])) /
               PointTables::full_scale;
      };
      tables.add_gradient(body, Vec3d{share(0), share(1), share(2)} * bound);
    }
  }
};

using PointStages = List<SumPointRows, SumRowGradients, AddOtherRanksRows, SpreadScattered>;

} // namespace gpucoord
