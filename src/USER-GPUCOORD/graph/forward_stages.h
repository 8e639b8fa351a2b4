// The stages from the arrays to the colvars' values.
#pragma once

#include "graph/reduced_distance.h"
#include "graph/registered.h"
#include "graph/step.h"

namespace gpucoord {

GPUCOORD_INLINE double value_of(const ColvarView &colvar, const PairSum &total,
                                const ReducedSums &sums)
{
  if (colvar.weighted && total.steepness == 0) return 0;
  const Reduction &reduction = colvar.reduction;
  double result = colvar.factor * total.value;
  if (reduction.is_linear())
    return colvar.weighted && reduction.is_second ? result / total.steepness : result;
  // A reduction might hide a number that is undefined.
  if (std::isfinite(result))
    with_reduction(reduction, colvar.totals(total),
                   [&](const auto &kind) { result = kind.value(sums); });
  return result;
}

// Adds up the weighted values, and the weights.
struct SumSites {
  static constexpr Kernel kernel = Kernel{"sum sites"}.over_spans();

  const Span *spans;
  PairSum *span_sum;

  template <class Team> GPUCOORD_INLINE void run(const Step &step, int task, const Team &team) const
  {
    const Span span = spans[task];
    if (step.active[span.owner] == 0) return;
    const ArrayView &array = step.array[span.owner];
    PairSum sum{};
    for (int slot = span.begin + team.lane; slot < span.end; slot += Team::size) {
      if (!is_own_slot(step, array.set, slot)) continue;
      const double weight = array.numbers.presence(slot);
      sum += {weight * array.numbers.value[slot], weight};
    }
    sum = team_sum(team, sum);
    if (team.lane == 0) span_sum[task] = sum;
  }
};

struct SumArrays {
  static constexpr Kernel kernel = Kernel{"sum arrays"}.in_teams();

  template <class Team>
  static GPUCOORD_INLINE void run(const Step &step, int number, const Team &team)
  {
    const TotalParts parts = step.array[number].parts;
    if (parts.count < 0 || step.active[number] == 0) return;
    PairSum sum{};
    for (int k = team.lane; k < parts.count; k += Team::size) sum += parts.first[k];
    sum = team_sum(team, sum);
    if (team.lane == 0) step.total[number] = sum;
  }
};

// A colvar owns each span.
struct ReduceSpans {
  static constexpr Kernel kernel = Kernel{"reduce spans"}.over_spans();

  const Span *spans;
  ReducedSums *span_sums;

  template <class Team> GPUCOORD_INLINE void run(const Step &step, int task, const Team &team) const
  {
    const Span span = spans[task];
    const ColvarView &colvar = step.colvar[span.owner];
    if (step.active[colvar.array] == 0) return;
    const ArrayView &array = step.array[colvar.array];
    const SetView &rows = step.set[array.set];
    const SiteArray numbers = array.numbers;
    const int *body = rows.count > rows.members ? rows.body : nullptr;
    const auto for_each_number = [&](const auto &use) {
      if (array.form == ArrayForm::pairs)
        return for_each_reduced(step, step.point_sum[colvar.array], span, team,
                                [&](double r) { use(r, 1); });
      for (int row = span.begin + team.lane; row < span.end; row += Team::size) {
        const double weight = numbers.presence(row);
        if (weight != 0 && (body == nullptr || step.bodies.is_own(body[row])))
          use(numbers.value[row], weight);
      }
    };
    ReducedSums sums{-HUGE_VAL, 0, 0};
    with_reduction(colvar.reduction, colvar.totals(step.total[colvar.array]),
                   [&](const auto &kind) {
                     if constexpr (!std::is_base_of_v<WithoutPeak, std::decay_t<decltype(kind)>>) {
                       for_each_number([&](double n, double /*weight*/) {
                         sums.peak = greater(sums.peak, kind.level(n));
                       });
                       sums.peak = team.max(sums.peak);
                     }
                     for_each_number([&](double n, double weight) {
                       const ReducedSums part = part_of(kind, n, sums.peak);
                       sums.first += weight * part.first;
                       sums.second += weight * part.second;
                     });
                   });
    const double share = array.form == ArrayForm::pairs ? colvar.factor : 1;
    sums = {sums.peak, share * team.sum(sums.first), share * team.sum(sums.second)};
    if (team.lane == 0) span_sums[task] = sums;
  }
};

struct JoinSpans {
  static constexpr Kernel kernel = Kernel{"join spans"}.in_teams();

  const ReducedSums *part;

  template <class Team>
  GPUCOORD_INLINE void run(const Step &step, int number, const Team &team) const
  {
    const ColvarView &colvar = step.colvar[number];
    if (step.active[colvar.array] == 0) return;
    const int begin = colvar.first_span + team.lane;
    const int end = colvar.end_span;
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

using ForwardStages = List<SumSites, SumArrays, ReduceSpans, JoinSpans>;

} // namespace gpucoord
