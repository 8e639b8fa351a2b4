// Walks on a GPU: a warp takes a row, and deals the candidates of its slice out to its lanes.
#pragma once

#include "backend/cuda/team.cuh"
#include "colvar/walk.h"

namespace gpucoord {

// Calls use(body) in all lanes together. Those without a candidate get -1.
template <class Use>
__device__ void for_each_candidate(const Step &step, const TermView &term, const WalkTask &row,
                                   const WarpTeam &team, const Use &use)
{
  const SetView &columns = step.set[term.columns];
  const bool has_cells = walks_cells(step, term);
  const Stencil cells = step.stencil(columns, row.site.position, term.cutoff);
  const bool by_cells = has_cells && !cells.is_futile(columns.count);
  const int *body = by_cells ? columns.body : columns.member;
  const int *partner = term.partner;
  const int step_size = warp_size * term.slices;

  // One loop serves all three kinds, so that there is one copy of the evaluators.
  const int rounds = by_cells ? ceil_div(static_cast<int>(cells.size()), warp_size) : 1;
  for (int round = 0; round < rounds; ++round) {
    SlotRange own{};
    if (by_cells) {
      const int k = round * warp_size + team.lane;
      if (k < cells.size()) own = cells[k].slots;
    } else if (team.lane == 0 && partner != nullptr) {
      own.end = static_cast<int>(term.first_partner[row.row + 1] - term.first_partner[row.row]);
    } else if (team.lane == 0) {
      own = {term.each_pair_once ? row.row + 1 : 0, columns.count};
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
              : body[partner != nullptr ? partner[term.first_partner[row.row] + index] : index]);
    }
  }
}

// Where many rows meet all columns, a second visit to each pair costs less than its atomics.
__device__ inline bool columns_walk_too(const Step &step, const TermView &term)
{
  return term.row_count >= 2 * warp_size && term.partner == nullptr && !walks_cells(step, term);
}

// Adds the gradients of this task's share of the columns.
__device__ __noinline__ inline void walk_columns(const Step &step, int number, int task, int lane)
{
  const TermView &term = step.term[number];
  const SetView &rows = step.set[term.rows];
  const SetView &columns = step.set[term.columns];
  const double inverse_bound = 1 / step.gradient_bound();
  const double cutoff2 = loose_cutoff2(term);
  const int tasks = term.row_count * term.slices;
  for (int column = task - term.first_task; column < columns.count; column += tasks) {
    const int body = columns.member[column];
    const Site own{step.bodies.position(body), step.bodies.key(body, columns.by_molecule)};
    const int end = term.each_pair_once ? column : term.row_count;
    Vec3d gradient{};
    term.evaluator.visit([&](const auto &evaluator) {
      for (int row = lane; row < end; row += warp_size) {
        const int other = rows.member[row];
        const double adjoint = adjoint_of(step, number, row);
        Vec3d d = step.bodies.position(other) - own.position;
        if (term.periodic) d = step.nearest(d);
        if (adjoint != 0 && norm2(d) < cutoff2 &&
            step.bodies.key(other, rows.by_molecule) != own.key)
          gradient -= evaluator.backward(d, true) * adjoint;
      }
    });
    gradient = {WarpTeam::sum(gradient.x), WarpTeam::sum(gradient.y), WarpTeam::sum(gradient.z)};
    if (lane == 0 && norm2(gradient * inverse_bound) != 0)
      step.scatter_gradient(body, gradient, inverse_bound);
  }
}

template <bool backward> struct WarpWalk : ByTeam {
  static __device__ void run(const Step &step, const Launch & /*launch*/, int task,
                             const WarpTeam &team)
  {
    const int number = step.term_of_task[task];
    const TermView &term = step.term[number];
    const bool idle = walk_is_idle(step, number, backward);
    if (backward && step.task_virial == nullptr && (idle || replay(step, number, task, team)))
      return;
    const bool two_way = columns_walk_too(step, term);
    if (backward && two_way && !idle) walk_columns(step, number, task, team.lane);
    const WalkTask row(step, term, task);
    const double adjoint = !backward ? 1 : idle ? 0 : adjoint_of(step, number, row.row);
    const double inverse_bound = backward ? 1 / step.gradient_bound() : 0;
    const bool by_molecule = step.set[term.columns].by_molecule;
    const bool periodic = term.periodic;
    const double cutoff2 = loose_cutoff2(term);
    const bool with_gradient = backward || step.task_gradient != nullptr;
    PairSum sum{};
    Vec3d gradient{};
    double virial[virial_size]{};
    int kept = 0;
    if (!idle && adjoint != 0) {
      for_each_candidate(step, term, row, team, [&](int body) {
        Vec3d d = row.site.position - step.bodies.position(body >= 0 ? body : row.body);
        if (periodic) d = step.nearest(d);
        Vec3d g{};
        if (body >= 0 && norm2(d) < cutoff2 && step.bodies.key(body, by_molecule) != row.site.key) {
          term.evaluator.visit([&](const auto &evaluator) {
            if (with_gradient || !two_way) g = evaluator.backward(d, true) * adjoint;
            if constexpr (!backward) {
              const PairValue<double> pair = evaluator.forward(d, true);
              sum = {sum.value + pair.value, sum.steepness + pair.steepness};
            }
          });
        }
        const bool pulls = g.x != 0 || g.y != 0 || g.z != 0;
        if (!backward && !two_way && step.kept != nullptr) {
          const int place = team.append(adjoints, kept);
          if (pulls && place < step.kept_room)
            step.kept[std::ptrdiff_t{task} * step.kept_room + place] = {g, body};
        }
        gradient += g;
        if (!backward || !adjoints) return;
        add_to_virial(d, g, virial);
        if (!two_way) step.scatter_gradient(body, g * -1.0, inverse_bound);
      });
    }

    if (with_gradient)
      gradient = {WarpTeam::sum(gradient.x), WarpTeam::sum(gradient.y), WarpTeam::sum(gradient.z)};
    if constexpr (!backward) {
      sum = {WarpTeam::sum(sum.value), WarpTeam::sum(sum.steepness)};
      if (team.lane != 0) return;
      step.task_sum[task] = sum;
      if (with_gradient) step.task_gradient[task] = gradient;
      // The slopes of a reduction over pairs aren't known until all its pairs have been met.
      if (step.kept != nullptr)
        step.kept_count[task] = term.over_pairs || two_way ? step.kept_room + 1 : kept;
    } else {
      if (team.lane == 0 && norm2(gradient * inverse_bound) != 0)
        step.scatter_gradient(row.body, gradient, inverse_bound);
      if (step.task_virial == nullptr) return;
#pragma unroll
      for (int c = 0; c < virial_size; ++c) {
        const double total = WarpTeam::sum(virial[c]);
        if (team.lane == 0) step.task_virial[std::ptrdiff_t{virial_size} * task + c] = total;
      }
    }
  }
};

template <> struct Kernel<Stage::walk_forward> : WarpWalk<false> {};
template <> struct Kernel<Stage::walk_backward> : WarpWalk<true> {};

} // namespace gpucoord
