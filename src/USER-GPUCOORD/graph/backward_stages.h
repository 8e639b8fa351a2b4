// The stages from the biases to the adjoints of the arrays, and from the nodes to the forces.
#pragma once

#include "graph/forward_stages.h"
#include "graph/reduced_distance.h"

namespace gpucoord {

// As a stage, a GPU's clearing can share the launch of those round it.
struct ClearAdjoints {
  static constexpr Kernel kernel{"clear adjoints"};
  static constexpr int each = 16; // Of the numbers for an index.
  double *first;
  std::size_t count;
  std::size_t stride;

  GPUCOORD_INLINE void run(const Step & /*step*/, int index) const
  {
    for (std::size_t k = index; k < count; k += stride) first[k] = 0;
  }
};

struct FormSlopes {
  static constexpr Kernel kernel{"form slopes"};

  static GPUCOORD_INLINE void run(const Step &step, int output)
  {
    if (output == 0) *step.backward = {};
    const OutputAdjoint adjoint = step.output_adjoint[output];
    double value = 0;
    if (adjoint.stiffness != 0) {
      for (int k = step.first_entry[output]; k < step.first_entry[output + 1]; ++k) {
        const Weighted entry = step.entry[k];
        const ColvarView &colvar = step.colvar[entry.index];
        value += entry.coefficient *
                 value_of(colvar, step.total[colvar.array], step.reduced[entry.index]);
      }
    }
    // The host reports a failure once it has the values. Until then, there is no force.
    const double slope = adjoint.slope_at(value);
    const bool is_sound =
        std::isfinite(slope) && !step.has_failed() && step.status->failed_node == 0;
    step.output_slope[output] = is_sound ? slope : 0;
  }
};

// Forms the colvars' slopes, and PointTables::adjoint.
struct WeighArrays {
  static constexpr Kernel kernel{"weigh arrays"};

  static GPUCOORD_INLINE void run(const Step &step, int number)
  {
    const ArrayView &array = step.array[number];
    const bool is_linear = array.form == ArrayForm::total || array.form == ArrayForm::pairs;
    double adjoint = 0;
    for (int k = array.first_colvar; k < array.end_colvar; ++k) {
      const int index = step.colvar_of_array[k];
      const ColvarView &colvar = step.colvar[index];
      double slope = 0;
      for (int u = colvar.first_use; u < colvar.end_use; ++u)
        slope += step.use[u].coefficient * step.output_slope[step.use[u].index];
      step.colvar_slope[index] = slope;
      if (slope != 0) adjoint = is_linear ? adjoint + slope * colvar.factor : 1;
    }
    step.adjoint[number] = adjoint;
    if (adjoint == 0) return;
    if (array.form == ArrayForm::weighted) atomic_max(&step.backward->nodes_are_engaged, 1.0);
    if (array.form == ArrayForm::total && array.is_on_points)
      atomic_max(&step.backward->largest_part, std::abs(adjoint) * step.total[number].steepness);
  }
};

// Folds the slopes of all reductions of an array into its adjoints. For the points path, it also
// bounds the gradients that will be scattered.
struct FormAdjoints {
  static constexpr Kernel kernel = Kernel{"form adjoints"}.over_spans();

  const Span *spans;

  template <class Team> GPUCOORD_INLINE void run(const Step &step, int task, const Team &team) const
  {
    const Span span = spans[task];
    if (step.adjoint[span.owner] == 0) return;
    const ArrayView &array = step.array[span.owner];
    if (array.form != ArrayForm::pairs) fold_slopes(step, array, span, team);
    if (!array.is_on_points) return;
    const PointSum &pairs = step.point_sum[span.owner];
    double bound = 0;
    if (array.form == ArrayForm::pairs) {
      const PairReduction &over = pairs.function.as<ReducedDistance>().over;
      for_each_reduced(step, pairs, span, team,
                       [&](double r) { bound += std::abs(slope_of_reduction(over, r)); });
    } else {
      for (int row = span.begin + team.lane; row < span.end; row += Team::size)
        bound += std::abs(pairs.adjoint[row]) * step.task_sum[pairs.first_task + row].steepness;
    }
    bound = std::abs(step.adjoint[span.owner]) * team.sum(bound);
    if (team.lane == 0) atomic_max(&step.backward->largest_part, bound);
  }

private:
  template <class Team>
  static GPUCOORD_INLINE void fold_slopes(const Step &step, const ArrayView &array,
                                          const Span &span, const Team &team)
  {
    const SiteArray numbers = array.numbers;
    // Weighted arrays can share their memory, which has been cleared. The others also need the
    // adjoints of their halos.
    const bool is_weighted = array.form == ArrayForm::weighted;
    bool adds = is_weighted;
    for (int k = array.first_colvar; k < array.end_colvar; ++k) {
      const int index = step.colvar_of_array[k];
      const ColvarView &colvar = step.colvar[index];
      const bool is_sum = colvar.reduction.is_linear() && !colvar.reduction.is_second;
      const double slope = step.colvar_slope[index] * (is_sum ? colvar.factor : 1);
      if (slope == 0) continue;
      const ReducedSums sums = step.reduced[index];
      with_reduction(
          colvar.reduction, colvar.totals(step.total[span.owner]), [&](const auto &kind) {
            for (int row = span.begin + team.lane; row < span.end; row += Team::size) {
              const double weight = numbers.presence(row);
              if (is_weighted && (weight == 0 || !is_own_slot(step, array.set, row))) continue;
              const double n = numbers.value[row];
              if (double *adjoint = numbers.value.adjoint)
                adjoint[row] = (adds ? adjoint[row] : 0) + weight * (slope * kind.slope(n, sums));
              if (double *adjoint = numbers.weight.adjoint)
                adjoint[row] += slope * kind.by_weight(n, sums);
            }
          });
      adds = true;
    }
  }
};

// Adds what the nodes have left by slot.
struct SpreadGradients {
  static constexpr Kernel kernel{"spread gradients"};

  int set;
  const Vec3d *gradient;

  GPUCOORD_INLINE void run(const PointTables &tables, int slot) const
  {
    if (tables.backward->nodes_are_engaged == 0) return;
    const Vec3d g = gradient[slot];
    if (g.x != 0 || g.y != 0 || g.z != 0)
      tables.add_gradient(tables.set[set].body[slot], g * tables.spread_factor);
  }
};

// Gathers all parts of the virial, so that they reach the host in one piece. A span is over the
// tasks of the points path, unless it stands for the nodes, or for a swept array that owns it.
struct SumVirial {
  static constexpr Kernel kernel = Kernel{"sum virial"}.in_teams();
  static constexpr int of_tasks = -1;
  static constexpr int of_nodes = -2;

  const Span *spans;
  const double *array_virial;
  const double *node_virial;
  double *span_virial;

  template <class Team> GPUCOORD_INLINE void run(const Step &step, int task, const Team &team) const
  {
    const Span span = spans[task];
    for (int c = 0; c < virial_size; ++c) {
      double sum = 0;
      for (int k = span.begin + team.lane; k < span.end; k += Team::size)
        sum += step.task_virial[std::ptrdiff_t{virial_size} * k + c];
      sum = team.sum(sum);
      if (span.owner == of_nodes && step.backward->nodes_are_engaged != 0) sum = node_virial[c];
      if (span.owner >= 0 && step.adjoint[span.owner] != 0)
        sum = step.array[span.owner].virial_share * step.adjoint[span.owner] *
              array_virial[virial_size * span.owner + c];
      if (team.lane == 0) span_virial[virial_size * task + c] = sum;
    }
  }
};

using BackwardStages =
    List<ClearAdjoints, FormSlopes, WeighArrays, FormAdjoints, SpreadGradients, SumVirial>;

} // namespace gpucoord
