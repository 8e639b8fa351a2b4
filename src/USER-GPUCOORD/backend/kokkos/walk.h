// Walks: the threads of all a row's slices share its candidates. The way back finds the pairs
// again, since keeping them would take a scan of the team for each.
#pragma once

#include "colvar/walk.h"

namespace gpucoord::kokkos {

// Calls use(body) for the share of one of the row's `workers`.
template <class Use>
GPUCOORD_INLINE void for_each_candidate(const Step &step, const TermView &term, const WalkTask &row,
                                        int worker, int workers, const Use &use)
{
  const SetView &columns = step.set[term.columns];
  const Stencil cells = step.stencil(columns, row.site.position, term.cutoff);
  const bool by_cells = walks_cells(step, term) && !cells.is_futile(columns.count);
  const int *body = by_cells ? columns.body : columns.member;
  const int *partner = nullptr;
  SlotRange all{term.each_pair_once ? row.row + 1 : 0, columns.count};
  if (term.partner != nullptr) {
    partner = term.partner + term.first_partner[row.row];
    all = {0, static_cast<int>(term.first_partner[row.row + 1] - term.first_partner[row.row])};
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

// Calls use(evaluator, body, separation) for this thread's pairs in range.
template <class Team, class Use>
GPUCOORD_INLINE void for_each_pair(const Step &step, const TermView &term, const WalkTask &row,
                                   const Team &team, const Use &use)
{
  const bool by_molecule = step.set[term.columns].by_molecule;
  const double cutoff2 = loose_cutoff2(term);
  const auto meet = [&](int body) {
    Vec3d d = row.site.position - step.bodies.position(body);
    if (term.periodic) d = step.nearest(d);
    if (norm2(d) < cutoff2 && step.bodies.key(body, by_molecule) != row.site.key)
      term.evaluator.visit([&](const auto &evaluator) { use(evaluator, body, d); });
  };
  for_each_candidate(step, term, row, row.slice * Team::size + team.lane, term.slices * Team::size,
                     meet);
}

struct WalkForward : ByTeam {
  template <class Team>
  static GPUCOORD_INLINE void run(const Step &step, const Launch & /*launch*/, int task,
                                  const Team &team)
  {
    const int number = step.term_of_task[task];
    const TermView &term = step.term[number];
    const bool with_gradient = step.task_gradient != nullptr;
    PairSum sum{};
    Vec3d gradient{};
    if (!walk_is_idle(step, number, false))
      for_each_pair(step, term, WalkTask(step, term, task), team,
                    [&](const auto &evaluator, int /*body*/, const Vec3d &d) {
                      const PairValue<double> pair = evaluator.forward(d, true);
                      sum.value += pair.value;
                      sum.steepness += pair.steepness;
                      if (with_gradient) gradient += evaluator.backward(d, true);
                    });
    sum = {team.sum(sum.value), team.sum(sum.steepness)};
    if (team.lane == 0) step.task_sum[task] = sum;
    if (!with_gradient) return;
    gradient = {team.sum(gradient.x), team.sum(gradient.y), team.sum(gradient.z)};
    if (team.lane == 0) step.task_gradient[task] = gradient;
  }
};

struct WalkBackward : ByTeam {
  template <class Team>
  static GPUCOORD_INLINE void run(const Step &step, const Launch & /*launch*/, int task,
                                  const Team &team)
  {
    const int number = step.term_of_task[task];
    const TermView &term = step.term[number];
    const WalkTask row(step, term, task);
    const double adjoint = walk_is_idle(step, number, true) ? 0 : adjoint_of(step, number, row.row);
    double virial[virial_size]{};
    if (adjoint != 0) {
      const double inverse_bound = 1 / step.gradient_bound();
      const auto scatter = [&](int body, const Vec3d &g) {
        if (g.x != 0 || g.y != 0 || g.z != 0) step.scatter_gradient(body, g, inverse_bound);
      };
      Vec3d own{};
      for_each_pair(step, term, row, team, [&](const auto &evaluator, int body, const Vec3d &d) {
        const Vec3d g = evaluator.backward(d, true) * adjoint;
        own += g;
        add_to_virial(d, g, virial);
        scatter(body, g * -1.0);
      });
      own = {team.sum(own.x), team.sum(own.y), team.sum(own.z)};
      if (team.lane == 0) scatter(row.body, own);
    }
    if (step.task_virial == nullptr) return;
    GPUCOORD_UNROLL
    for (int c = 0; c < virial_size; ++c) {
      const double sum = team.sum(virial[c]);
      if (team.lane == 0) step.task_virial[std::ptrdiff_t{virial_size} * task + c] = sum;
    }
  }
};

} // namespace gpucoord::kokkos
