// The points path on a GPU: a warp takes a row, and deals the candidates of its slice out to its
// lanes.
#pragma once

#include "device/cuda/team.cuh"
#include "kernels/cuda/all_pairs.cuh"
#include "kernels/points.h"

namespace gpucoord {

// Calls use(body) in all lanes together. Those without a candidate get -1.
template <class Use>
__device__ void for_each_candidate(const PointTables &tables, const PointSum &pairs,
                                   const PointTask &row, const WarpTeam &team, const Use &use)
{
  const SetView &columns = tables.set[pairs.columns];
  const bool has_cells = goes_by_cells(tables, pairs);
  const Stencil cells = tables.stencil(columns, row.site.position, pairs.cutoff);
  const bool by_cells = has_cells && !cells.is_futile(columns.count);
  const int *body = by_cells ? columns.body : columns.member;
  const int *partner = pairs.partner;
  const int step_size = warp_size * pairs.slices;

  // One loop serves all three kinds, so that there is one copy of the functions.
  const int rounds = by_cells ? ceil_div(static_cast<int>(cells.size()), warp_size) : 1;
  for (int round = 0; round < rounds; ++round) {
    SlotRange own{};
    if (by_cells) {
      const int k = round * warp_size + team.lane;
      if (k < cells.size()) own = cells[k].slots;
    } else if (team.lane == 0 && partner != nullptr) {
      own.end = static_cast<int>(pairs.first_partner[row.row + 1] - pairs.first_partner[row.row]);
    } else if (team.lane == 0) {
      own = {pairs.each_pair_once ? row.row + 1 : 0, columns.count};
    }
    const int through = WarpTeam::running_sum(own.end - own.begin);
    const int total = __shfl_sync(all_lanes, through, warp_size - 1);
    for (int first = row.slice * warp_size; first < total; first += step_size) {
      const int k = first + team.lane;
      int holder = 0; // The lane whose range has the k-th candidate.
      for (int half = by_cells ? warp_size / 2 : 0; half > 0; half /= 2)
        if (__shfl_sync(all_lanes, through, holder + half - 1) <= k) holder += half;
      const int index = k + __shfl_sync(all_lanes, own.end - through, holder);
      use(k >= total
              ? -1
              : body[partner != nullptr ? partner[pairs.first_partner[row.row] + index] : index]);
    }
  }
}

template <bool backward, class Functions> struct WarpPoints : PointsStage<backward> {
  static __device__ void run(const PointTables &tables, int task, const WarpTeam &team)
  {
    const int number = tables.sum_of_task[task];
    const PointSum &pairs = tables.point_sum[number];
    const bool idle = sum_is_idle(tables, number, backward);
    if (backward && tables.task_virial == nullptr && (idle || replay(tables, number, task, team)))
      return;
    const bool two_way = columns_gather_too(tables, pairs);
    if (backward && two_way && !idle) gather_columns<Functions>(tables, number, task, team.lane);
    const PointTask row(tables, pairs, task);
    const double adjoint = !backward ? 1 : idle ? 0 : adjoint_of(tables, number, row.row);

    Vec3d *kept_gradient = kept_row_gradient(tables, pairs, task);
    const bool with_gradient =
        backward || tables.task_gradient != nullptr || kept_gradient != nullptr;
    PairSum sum{};
    Vec3d gradient{};
    double virial[virial_size]{};
    int kept = 0;
    if (backward && kept_gradient != nullptr) {
      if (team.lane == 0 && adjoint != 0) gradient = *kept_gradient * adjoint;
    } else if (!idle && adjoint != 0 && two_way) {
      const SetView &columns = tables.set[pairs.columns];
      const int first =
          (pairs.each_pair_once ? row.row + 1 : 0) + row.slice * warp_size + team.lane;
      const PartnerSums own = add_up_partners<backward, Functions>(
          tables, pairs, row.site, {columns, first, columns.count, warp_size * pairs.slices},
          backward ? tables.task_virial != nullptr : with_gradient);
      sum = own.sum;
      gradient = own.gradient * adjoint;
#pragma unroll
      for (int c = 0; c < virial_size; ++c) virial[c] = own.virial[c] * adjoint;
    } else if (!idle && adjoint != 0) {
      const double inverse_bound = backward ? 1 / tables.gradient_bound() : 0;
      const bool by_molecule = tables.set[pairs.columns].by_molecule;
      const bool periodic = pairs.periodic;
      const double cutoff2 = loose_square(pairs.cutoff);
      for_each_candidate(tables, pairs, row, team, [&](int body) {
        Vec3d d = row.site.position - tables.bodies.position(body >= 0 ? body : row.body);
        if (periodic) d = tables.nearest(d);
        Vec3d g{};
        if (body >= 0 && norm2(d) < cutoff2 &&
            tables.bodies.key(body, by_molecule) != row.site.key) {
          pairs.function.template visit<Functions>([&](const auto &function) {
            g = function.backward(d, true) * adjoint;
            if constexpr (!backward) {
              const PairValue<double> pair = function.forward(d, true);
              sum = {sum.value + pair.value, sum.steepness + pair.steepness};
            }
          });
        }
        const bool has_gradient = g.x != 0 || g.y != 0 || g.z != 0;
        if (!backward && tables.kept != nullptr) {
          const int place = team.append(has_gradient, kept);
          if (has_gradient && place < tables.kept_room)
            tables.kept[std::ptrdiff_t{task} * tables.kept_room + place] = {g, body};
        }
        gradient += g;
        if (!backward || !has_gradient) return;
        add_to_virial(d, g, virial);
        tables.scatter_gradient(body, g * -1.0, inverse_bound);
      });
    }

    if (with_gradient)
      gradient = {WarpTeam::sum(gradient.x), WarpTeam::sum(gradient.y), WarpTeam::sum(gradient.z)};
    if constexpr (!backward) {
      sum = {WarpTeam::sum(sum.value), WarpTeam::sum(sum.steepness)};
      if (team.lane != 0) return;
      tables.task_sum[task] = sum;
      if (tables.task_gradient != nullptr) tables.task_gradient[task] = gradient;
      if (kept_gradient != nullptr) *kept_gradient = gradient;
      // The slopes of a reduction over pairs aren't known until all its pairs have been met.
      if (tables.kept != nullptr)
        tables.kept_count[task] = pairs.over_pairs || two_way ? tables.kept_room + 1 : kept;
    } else {
      const double inverse_bound = 1 / tables.gradient_bound();
      if (team.lane == 0 && norm2(gradient * inverse_bound) != 0)
        tables.scatter_gradient(row.body, gradient, inverse_bound);
      if (tables.task_virial == nullptr) return;
#pragma unroll
      for (int c = 0; c < virial_size; ++c) {
        const double total = WarpTeam::sum(virial[c]);
        if (team.lane == 0) tables.task_virial[std::ptrdiff_t{virial_size} * task + c] = total;
      }
    }
  }
};

} // namespace gpucoord
