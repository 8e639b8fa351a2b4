// The stages from the biases to the forces.
#pragma once

#include "colvar/walk.h"

namespace gpucoord {

template <> struct Kernel<Stage::form_slopes> {
  static GPUCOORD_INLINE void run(const Step &step, const Launch & /*launch*/, int output)
  {
    if (output == 0) *step.scatter = {};
    const OutputAdjoint pull = step.pull[output];
    double value = 0;
    if (pull.stiffness != 0) {
      for (int k = step.first_entry[output]; k < step.first_entry[output + 1]; ++k) {
        const Weighted entry = step.entry[k];
        const ColvarView &colvar = step.colvar[entry.index];
        value +=
            entry.coefficient * colvar.value(step.total[colvar.term], step.reduced[entry.index]);
      }
    }
    // The host reports a failure once it has the values. Until then, there is no force.
    const double slope = pull.slope_at(value);
    step.output_slope[output] = std::isfinite(slope) && !step.has_failed() ? slope : 0;
  }
};

template <> struct Kernel<Stage::weigh_terms> {
  static GPUCOORD_INLINE void run(const Step &step, const Launch & /*launch*/, int number)
  {
    const TermView &term = step.term[number];
    double weight = 0;
    for (int k = term.first_colvar; k < term.end_colvar; ++k) {
      const int index = step.colvar_of_term[k];
      const ColvarView &colvar = step.colvar[index];
      double slope = 0;
      for (int u = colvar.first_use; u < colvar.end_use; ++u)
        slope += step.use[u].coefficient * step.output_slope[step.use[u].index];
      step.colvar_slope[index] = slope;
      if (slope != 0) weight = term.linear ? weight + slope * colvar.factor : 1;
    }
    step.weight[number] = weight;
    if (term.linear && !term.on_tiles && !term.over_pairs && weight != 0)
      atomic_max(&step.scatter->largest_part, std::abs(weight) * step.total[number].steepness);
  }
};

// Pairs keep no adjoints: the walk forms each anew, and needs only a bound on them.
template <class Team>
GPUCOORD_INLINE void bound_gradients_of_pairs(const Step &step, const Span &span, const Team &team)
{
  const TermView &term = step.term[span.owner];
  const PairReduction &over = term.evaluator.distance().over;
  double bound = 0;
  for_each_distance(step, term, span, team,
                    [&](double r) { bound += std::abs(slope_of_reduction(over, r)); });
  bound = std::abs(step.weight[span.owner]) * team.sum(bound);
  if (team.lane == 0) atomic_max(&step.scatter->largest_part, bound);
}

// Folds the slopes of all reductions of a field into one number for each site.
template <> struct Kernel<Stage::form_adjoints> : ByTeam {
  template <class Team>
  static GPUCOORD_INLINE void run(const Step &step, const Launch & /*launch*/, int task,
                                  const Team &team)
  {
    const Span span = step.adjoint_span[task];
    if (step.weight[span.owner] == 0) return;
    const TermView &term = step.term[span.owner];
    if (term.over_pairs) return bound_gradients_of_pairs(step, span, team);
    const double *number = term.number;
    double *adjoint = term.adjoint;
    bool is_first = true;
    const auto add = [&](const auto &slope_at) {
      for (int row = span.begin + team.lane; row < span.end; row += Team::size)
        adjoint[row] = (is_first ? 0 : adjoint[row]) + slope_at(number[row]);
      is_first = false;
    };
    for (int k = term.first_colvar; k < term.end_colvar; ++k) {
      const int index = step.colvar_of_term[k];
      const ColvarView &colvar = step.colvar[index];
      const double slope = step.colvar_slope[index];
      if (slope == 0) continue;
      if (colvar.reduction.is_linear()) {
        add([&](double /*n*/) { return slope * colvar.factor; });
        continue;
      }
      const ReducedSums sums = step.reduced[index];
      with_reduction(
          colvar.reduction, colvar.totals(step.total[span.owner]),
          [&](const auto &kind) { add([&](double n) { return slope * kind.slope(n, sums); }); });
    }
    if (term.on_tiles) return;
    double bound = 0;
    for (int row = span.begin + team.lane; row < span.end; row += Team::size)
      bound += std::abs(adjoint[row]) * step.task_sum[term.first_task + row].steepness;
    bound = team.sum(bound);
    if (team.lane == 0) atomic_max(&step.scatter->largest_part, bound);
  }
};

// Only the device knows how many bodies were touched, so each index takes every count-th of them.
template <> struct Kernel<Stage::apply_scattered> {
  static GPUCOORD_INLINE void run(const Step &step, const Launch &launch, int first)
  {
    const double bound = step.gradient_bound();
    const auto count = static_cast<int>(step.scatter->touched_count);
    for (int k = first; k < count; k += launch.count) {
      const int body = step.touched[k];
      const ScatteredSum sum = step.scattered[body];
      step.scattered[body] = {};
      const auto share = [&](int axis) {
        return static_cast<double>(static_cast<std::int64_t>(sum.entry[axis])) / Step::full_scale;
      };
      step.add_gradient(body, Vec3d{share(0), share(1), share(2)} * bound);
    }
  }
};

// The argument is twice the term, plus the side. `from` has that side's gradients.
template <> struct Kernel<Stage::spread_tiles> {
  static GPUCOORD_INLINE void run(const Step &step, const Launch &launch, int slot)
  {
    const TermView &term = step.term[launch.argument / 2];
    const double weight = step.weight[launch.argument / 2];
    if (weight == 0) return;
    const int body = launch.index[slot];
    const Vec3d g = static_cast<const Vec3d *>(launch.from)[slot];
    // Against a sparse side most sites have no pair, and the scattered write is what costs.
    if (!step.bodies.is_own(body) || (g.x == 0 && g.y == 0 && g.z == 0)) return;
    // Within one set, a site is a column as often as it is a row.
    step.add_gradient(body, g * (term.linear && term.rows == term.columns ? 2 * weight : weight));
  }
};

// A span is over the tasks of all walks, or else stands for the term on tiles that owns it.
template <> struct Kernel<Stage::sum_virial> : ByTeam {
  template <class Team>
  static GPUCOORD_INLINE void run(const Step &step, const Launch & /*launch*/, int task,
                                  const Team &team)
  {
    const Span span = step.virial_span[task];
    for (int c = 0; c < virial_size; ++c) {
      double sum = 0;
      for (int k = span.begin + team.lane; k < span.end; k += Team::size)
        sum += step.task_virial[std::ptrdiff_t{virial_size} * k + c];
      sum = team.sum(sum);
      if (span.owner >= 0 && step.weight[span.owner] != 0) {
        // Within one set, a weighted sweep counts each pair with the weights of both ends.
        const TermView &term = step.term[span.owner];
        const double share = term.linear                 ? step.weight[span.owner]
                             : term.rows == term.columns ? 0.5
                                                         : 1;
        sum = share * step.term_virial[virial_size * span.owner + c];
      }
      if (team.lane == 0) step.span_virial[virial_size * task + c] = sum;
    }
  }
};

} // namespace gpucoord
