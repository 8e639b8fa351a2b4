// The points path: the threads of all a row's slices share its candidates. The way back finds the
// pairs again, since keeping them would take a scan of the team for each.
#pragma once

#include "kernels/points.h"

namespace gpucoord::kokkos {

// Calls use(body) for the share of one of the row's `workers`.
template <class Use>
GPUCOORD_INLINE void for_each_candidate(const PointTables &tables, const PointSum &pairs,
                                        const PointTask &row, int worker, int workers,
                                        const Use &use)
{
  const SetView &columns = tables.set[pairs.columns];
  const Stencil cells = tables.stencil(columns, row.site.position, pairs.cutoff);
  const bool by_cells = goes_by_cells(tables, pairs) && !cells.is_futile(columns.count);
  const int *body = by_cells ? columns.body : columns.member;
  const int *partner = nullptr;
  SlotRange all{pairs.each_pair_once ? row.row + 1 : 0, columns.count};
  if (pairs.partner != nullptr) {
    partner = pairs.partner + pairs.first_partner[row.row];
    all = {0, static_cast<int>(pairs.first_partner[row.row + 1] - pairs.first_partner[row.row])};
  }

  // With more workers than ranges, several take turns in each.
  const int ranges = by_cells ? static_cast<int>(cells.size()) : 1;
  const int sharers = greater(workers / ranges, 1);
  for (int item = worker; item < ranges * sharers; item += workers) {
    const SlotRange range = by_cells ? cells[item / sharers].slots : all;
    for (int k = range.begin + item % sharers; k < range.end; k += sharers)
      use(body[partner != nullptr ? partner[k] : k]);
  }
}

// Calls use(function, body, separation) for this thread's pairs in range.
template <class Functions, class Team, class Use>
GPUCOORD_INLINE void for_each_pair(const PointTables &tables, const PointSum &pairs,
                                   const PointTask &row, const Team &team, const Use &use)
{
  const bool by_molecule = tables.set[pairs.columns].by_molecule;
  const double cutoff2 = loose_square(pairs.cutoff);
  const auto meet = [&](int body) {
    Vec3d d = row.site.position - tables.bodies.position(body);
    if (pairs.periodic) d = tables.nearest(d);
    if (norm2(d) < cutoff2 && tables.bodies.key(body, by_molecule) != row.site.key)
      pairs.function.template visit<Functions>(
          [&](const auto &function) { use(function, body, d); });
  };
  for_each_candidate(tables, pairs, row, row.slice * Team::size + team.lane,
                     pairs.slices * Team::size, meet);
}

template <bool backward, class Functions> struct TeamPoints;

template <class Functions> struct TeamPoints<false, Functions> : PointsStage<false> {
  template <class Team>
  static GPUCOORD_INLINE void run(const PointTables &tables, int task, const Team &team)
  {
    const int number = tables.sum_of_task[task];
    const PointSum &pairs = tables.point_sum[number];
    const bool with_gradient = tables.task_gradient != nullptr;
    PairSum sum{};
    Vec3d gradient{};
    if (!sum_is_idle(tables, number, false))
      for_each_pair<Functions>(tables, pairs, PointTask(tables, pairs, task), team,
                               [&](const auto &function, int /*body*/, const Vec3d &d) {
                                 const PairValue<double> pair = function.forward(d, true);
                                 sum.value += pair.value;
                                 sum.steepness += pair.steepness;
                                 if (with_gradient) gradient += function.backward(d, true);
                               });
    sum = {team.sum(sum.value), team.sum(sum.steepness)};
    if (team.lane == 0) tables.task_sum[task] = sum;
    if (!with_gradient) return;
    gradient = {team.sum(gradient.x), team.sum(gradient.y), team.sum(gradient.z)};
    if (team.lane == 0) tables.task_gradient[task] = gradient;
  }
};

template <class Functions> struct TeamPoints<true, Functions> : PointsStage<true> {
  template <class Team>
  static GPUCOORD_INLINE void run(const PointTables &tables, int task, const Team &team)
  {
    const int number = tables.sum_of_task[task];
    const PointSum &pairs = tables.point_sum[number];
    const PointTask row(tables, pairs, task);
    const double adjoint =
        sum_is_idle(tables, number, true) ? 0 : adjoint_of(tables, number, row.row);
    double virial[virial_size]{};
    if (adjoint != 0) {
      const double inverse_bound = 1 / tables.gradient_bound();
      const auto scatter = [&](int body, const Vec3d &g) {
        if (g.x != 0 || g.y != 0 || g.z != 0) tables.scatter_gradient(body, g, inverse_bound);
      };
      Vec3d own{};
      for_each_pair<Functions>(tables, pairs, row, team,
                               [&](const auto &function, int body, const Vec3d &d) {
                                 const Vec3d g = function.backward(d, true) * adjoint;
                                 own += g;
                                 add_to_virial(d, g, virial);
                                 scatter(body, g * -1.0);
                               });
      own = {team.sum(own.x), team.sum(own.y), team.sum(own.z)};
      if (team.lane == 0) scatter(row.body, own);
    }
    if (tables.task_virial == nullptr) return;
    GPUCOORD_UNROLL
    for (int c = 0; c < virial_size; ++c) {
      const double sum = team.sum(virial[c]);
      if (team.lane == 0) tables.task_virial[std::ptrdiff_t{virial_size} * task + c] = sum;
    }
  }
};

} // namespace gpucoord::kokkos
