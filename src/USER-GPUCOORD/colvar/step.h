// A force call as kernels see it. A *term* is a field that one or more colvars reduce, and an
// *output* is a linear combination of colvars, on which a bias can pull.
#pragma once

#include "colvar/evaluators/any_evaluator.h"
#include "colvar/order/site_numbers.h"
#include "colvar/reductions/any_reduction.h"
#include "graph/colvar.h"
#include "neighbor/site_tables.h"

namespace gpucoord {

// A term is an order parameter, on tiles, or *walked*: a team takes a row and a slice of its
// candidates, which come from the cells round it, from a list of partners, or else are all columns.
struct TermView {
  int rows; // A set, as is the next.
  int columns;
  int row_count;
  int first_colvar, end_colvar; // In Step::colvar_of_term.
  bool of_order;
  bool on_tiles;
  bool linear;     // Only its total is needed.
  bool over_pairs; // Its one colvar reduces the distances of its pairs. It counts as linear.
  bool periodic;
  bool each_pair_once; // Rows are the columns, and meet only those after them.
  double cutoff;

  int first_task;
  int slices;
  int band_rows; // If not zero, a CPU keeps the gradients of each band of so many rows.
  std::int64_t first_band_gradient;
  const std::int64_t *first_partner;
  const int *partner;
  const PairSum *part; // What its total is the sum of.
  int part_count;

  // By row, unless it is linear. The adjoint is the derivative of the bias by the number.
  double *number;
  double *adjoint;

  Vec3d *row_gradient; // Of its total, if the ranks add those up: see shared_row_kernels.h.

  SiteNumbers order;
  AnyEvaluator evaluator;

  [[nodiscard]] GPUCOORD_INLINE bool is_walked() const { return !of_order && !on_tiles; }
};

struct ColvarView {
  int term;
  double factor; // Of a linear one's value, to its term's total. Over pairs, what a visit counts.
  double sites;
  int first_span, end_span;
  int first_use, end_use; // In Step::use.
  Reduction reduction;

  [[nodiscard]] GPUCOORD_INLINE FieldTotals totals(const PairSum &total) const
  {
    if (reduction.over_pairs || reduction.weighted)
      return {factor * total.steepness, factor * total.value};
    return {sites, total.value};
  }

  [[nodiscard]] GPUCOORD_INLINE double value(const PairSum &total, const ReducedSums &sums) const
  {
    if (reduction.weighted && total.steepness == 0) return 0;
    double result = factor * total.value;
    if (reduction.weighted && reduction.kind == Reduction::Kind::mean) result /= total.steepness;
    // A reduction might hide a number that is undefined.
    if (!reduction.is_linear() && std::isfinite(result))
      with_reduction(reduction, totals(total),
                     [&](const auto &kind) { result = kind.value(sums); });
    return result;
  }
};

// Walks add their forces to bodies in fixed point, so that the order of additions doesn't matter.
struct alignas(32) ScatteredSum {
  Word entry[3];
  Word touched;
};

// A pair that a forward walk has found, so that the backward one need not look for it again.
struct alignas(32) KeptPair {
  Vec3d gradient;
  int body;
};

struct ScatterState {
  double largest_part; // Of the bound on all gradients together.
  Word touched_count;
};

struct Step : SiteTables {
  const TermView *term = nullptr;
  const ColvarView *colvar = nullptr;
  const int *colvar_of_term = nullptr;
  const int *first_entry = nullptr; // Of each output, in `entry`.
  const Weighted *entry = nullptr;
  const Weighted *use = nullptr; // The same by colvar.

  const int *term_of_task = nullptr;
  const Span *row_span = nullptr; // Of walks, to add up their tasks.
  const Span *reduction_span = nullptr;
  const Span *adjoint_span = nullptr;
  const Span *virial_span = nullptr;

  const Word *active = nullptr; // By term.
  PairSum *task_sum = nullptr;
  PairSum *span_sum = nullptr;
  ReducedSums *span_reduced = nullptr;
  PairSum *total = nullptr;       // By term.
  ReducedSums *reduced = nullptr; // By colvar.

  KeptPair *kept = nullptr;  // `kept_room` for each task. Null if this call keeps none.
  int *kept_count = nullptr; // By task. If it is more than the room, they are of no use.
  int kept_room = 0;
  Vec3d *band_gradient = nullptr; // Null if this call has no gradient.
  Vec3d *task_gradient = nullptr; // Of its row. Null unless this call forms row gradients.

  const OutputAdjoint *pull = nullptr;
  double *output_slope = nullptr;
  double *colvar_slope = nullptr;
  double *weight = nullptr; // By term: the adjoint of all rows if it is linear, else 1; 0 if idle.

  ScatteredSum *scattered = nullptr;
  int *touched = nullptr;
  ScatterState *scatter = nullptr;
  double bound_parts = 0;

  double *task_virial = nullptr; // Null unless this call has a virial.
  double *term_virial = nullptr;
  double *span_virial = nullptr;

  // Fixed-point units in a unit of gradient. No sum can reach 2^62 of them. It is in two factors,
  // whose product may overflow.
  static constexpr double full_scale = 0x1p60;
  [[nodiscard]] GPUCOORD_INLINE double gradient_bound() const
  {
    return greater(scatter->largest_part * bound_parts, 1e-300);
  }

  // A thread that is `alone` needs no atomics.
  GPUCOORD_INLINE void scatter_gradient(int body, const Vec3d &gradient, double inverse_bound,
                                        bool alone = false) const
  {
    const auto add = [&](Word &target, Word amount) {
      return alone ? (target += amount) - amount : atomic_add(&target, amount);
    };
    ScatteredSum &sum = scattered[body];
    GPUCOORD_UNROLL
    for (int axis = 0; axis < 3; ++axis)
      add(sum.entry[axis],
          static_cast<Word>(std::llrint(gradient[axis] * inverse_bound * full_scale)));
    const Word earlier = alone ? add(sum.touched, 1) : atomic_claim(&sum.touched, 1);
    if (earlier == 0) touched[add(scatter->touched_count, 1)] = body;
  }
};

} // namespace gpucoord
