// The stages from the pairs' sums to the colvars' values.
#pragma once

#include "colvar/walk.h"

namespace gpucoord {

// Estimates how many candidates a term's rows meet, from a sample of them.
template <> struct Kernel<Stage::survey> : ByTeam {
  template <class Team>
  static GPUCOORD_INLINE void run(const Step &step, const Launch &launch, int number,
                                  const Team &team)
  {
    const TermView &term = step.term[number];
    const SetView &rows = step.set[term.rows];
    const SetView &columns = step.set[term.columns];
    const int samples = lesser(rows.members, 32);
    double met = 0;
    for (int k = team.lane; k < samples; k += Team::size) {
      met += columns.count;
      if (!walks_cells(step, term)) continue;
      const int body = rows.member[slice_of(rows.members, k, samples).begin];
      const Stencil cells = step.stencil(columns, step.bodies.position(body), term.cutoff);
      if (cells.is_futile(columns.count)) continue;
      met -= columns.count;
      for (int cell = 0; cell < static_cast<int>(cells.size()); ++cell) {
        const SlotRange slots = cells[cell].slots;
        met += slots.end - slots.begin;
      }
    }
    met = team.sum(met);
    if (team.lane == 0)
      static_cast<double *>(launch.to)[number] = samples > 0 ? met / samples * rows.members : 0;
  }
};

template <class Team> GPUCOORD_INLINE PairSum team_sum(const Team &team, const PairSum &own)
{
  return {team.sum(own.value), team.sum(own.steepness)};
}

// Adds up the slices of each row into its first, and then the rows of the span. The spans of a
// linear term are over its tasks.
template <> struct Kernel<Stage::sum_rows> : ByTeam {
  template <class Team>
  static GPUCOORD_INLINE void run(const Step &step, const Launch & /*launch*/, int task,
                                  const Team &team)
  {
    const Span span = step.row_span[task];
    if (step.active[span.owner] == 0) return;
    const TermView &term = step.term[span.owner];
    PairSum *first = step.task_sum + term.first_task;
    PairSum sum{};
    for (int row = span.begin + team.lane; row < span.end; row += Team::size) {
      if (term.of_order) {
        const double weight = is_own_slot(step, term.rows, row) ? term.order.presence(row) : 0;
        sum = {sum.value + weight * term.order.value[row], sum.steepness + weight};
        continue;
      }
      PairSum own = first[row];
      if (!term.linear) {
        for (int slice = 1; slice < term.slices; ++slice) {
          own.value += first[slice * term.row_count + row].value;
          own.steepness += first[slice * term.row_count + row].steepness;
        }
        first[row] = own;
        term.number[row] = own.value;
      }
      sum = {sum.value + own.value, sum.steepness + own.steepness};
    }
    sum = team_sum(team, sum);
    if (team.lane == 0) step.span_sum[task] = sum;
  }
};

template <> struct Kernel<Stage::sum_terms> : ByTeam {
  template <class Team>
  static GPUCOORD_INLINE void run(const Step &step, const Launch & /*launch*/, int number,
                                  const Team &team)
  {
    const TermView &term = step.term[number];
    if (term.on_tiles || step.active[number] == 0) return;
    PairSum sum{};
    for (int k = team.lane; k < term.part_count; k += Team::size)
      sum = {sum.value + term.part[k].value, sum.steepness + term.part[k].steepness};
    sum = team_sum(team, sum);
    if (team.lane == 0) step.total[number] = sum;
  }
};

template <> struct Kernel<Stage::reduce_spans> : ByTeam {
  template <class Team>
  static GPUCOORD_INLINE void run(const Step &step, const Launch & /*launch*/, int task,
                                  const Team &team)
  {
    const Span span = step.reduction_span[task];
    const ColvarView &colvar = step.colvar[span.owner];
    if (step.active[colvar.term] == 0) return;
    const TermView &term = step.term[colvar.term];
    const SetView &rows = step.set[term.rows];
    const SiteNumbers numbers = term.of_order ? term.order : SiteNumbers{{term.number}, {}, {}};
    const int *body = rows.count > rows.members ? rows.body : nullptr;
    const auto for_each_number = [&](const auto &use) {
      if (term.over_pairs)
        return for_each_distance(step, term, span, team, [&](double r) { use(r, 1); });
      for (int row = span.begin + team.lane; row < span.end; row += Team::size) {
        const double weight = numbers.presence(row);
        if (weight != 0 && (body == nullptr || step.bodies.is_own(body[row])))
          use(numbers.value[row], weight);
      }
    };
    ReducedSums sums{-HUGE_VAL, 0, 0};
    const FieldTotals field = colvar.totals(step.total[colvar.term]);
    with_reduction(colvar.reduction, field, [&](const auto &kind) {
      if constexpr (!std::is_base_of_v<WithoutPeak, std::decay_t<decltype(kind)>>) {
        for_each_number(
            [&](double n, double /*weight*/) { sums.peak = greater(sums.peak, kind.level(n)); });
        sums.peak = team.max(sums.peak);
      }
      for_each_number([&](double n, double weight) {
        const ReducedSums part = part_of(kind, n, sums.peak);
        sums.first += weight * part.first;
        sums.second += weight * part.second;
      });
    });
    const double share = term.over_pairs ? colvar.factor : 1;
    sums = {sums.peak, share * team.sum(sums.first), share * team.sum(sums.second)};
    if (team.lane == 0) step.span_reduced[task] = sums;
  }
};

template <> struct Kernel<Stage::conclude> : ByTeam {
  template <class Team>
  static GPUCOORD_INLINE void run(const Step &step, const Launch & /*launch*/, int number,
                                  const Team &team)
  {
    const ColvarView &colvar = step.colvar[number];
    if (step.active[colvar.term] == 0) return;
    const int begin = colvar.first_span + team.lane;
    const int end = colvar.end_span;
    const ReducedSums *part = step.span_reduced;
    ReducedSums sums{-HUGE_VAL, 0, 0};
    for (int k = begin; k < end; k += Team::size) sums.peak = greater(sums.peak, part[k].peak);
    sums.peak = team.max(sums.peak);
    for (int k = begin; k < end; k += Team::size) {
      const ReducedSums own = part[k].under(sums.peak);
      sums.first += own.first;
      sums.second += own.second;
    }
    sums = {sums.peak, team.sum(sums.first), team.sum(sums.second)};
    if (team.lane == 0) step.reduced[number] = sums;
  }
};

} // namespace gpucoord
