// A force call as kernels see it. Several colvars can reduce one array, and an *output* is a linear
// combination of colvars, which a bias can act on.
#pragma once

#include "graph/colvar.h"

namespace gpucoord {

// An array that colvars reduce.
struct ArrayView {
  ArrayForm form;
  bool is_on_points;
  int set;
  int first_colvar, end_colvar; // In Step::colvar_of_array.
  double virial_share;          // Of what a sweep has summed.
  TotalParts parts;             // Their count is negative if its node forms the total.
  SiteArray numbers;
};

struct ColvarView {
  int array;
  bool weighted;
  double factor; // Of a linear one's value, to its array's total. Over pairs, what a visit counts.
  double sites;
  int first_span, end_span;
  int first_use, end_use; // In Step::use.
  Reduction reduction;

  [[nodiscard]] GPUCOORD_INLINE ArrayTotals totals(const PairSum &total) const
  {
    if (reduction.over_pairs) return {factor * total.steepness, factor * total.value};
    return {weighted ? total.steepness : sites, total.value};
  }
};

struct Step : PointTables {
  const ArrayView *array = nullptr;
  const ColvarView *colvar = nullptr;
  const int *colvar_of_array = nullptr;
  const int *first_entry = nullptr; // Of each output, in `entry`.
  const Weighted *entry = nullptr;
  const Weighted *use = nullptr; // The same by colvar.

  PairSum *total = nullptr;       // By array.
  ReducedSums *reduced = nullptr; // By colvar.

  const OutputAdjoint *output_adjoint = nullptr;
  double *output_slope = nullptr;
  double *colvar_slope = nullptr;
};

} // namespace gpucoord
