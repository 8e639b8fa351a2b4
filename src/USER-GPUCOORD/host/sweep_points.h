// Sums over all pairs: rows across the lanes, against blocks of columns. One visit to a pair serves
// both of its ends.
#pragma once

#include "core/tiles.h"
#include "host/simd.h"

namespace gpucoord {

// Their sums, a lane for each row, stay in the first-level cache.
constexpr int column_block = 128;

template <Pass pass> struct ColumnSums {
  Doubles sum[column_block][output_width(pass)];

  GPUCOORD_INLINE explicit ColumnSums(int count)
  {
    __builtin_memset(sum, 0, count * sizeof sum[0]);
  }

  GPUCOORD_INLINE void add(int column, const PairTerm<Doubles> &term)
  {
    if constexpr (pass == Pass::counts) {
      sum[column][0] += term.value;
    } else {
      const Vec3<Doubles> g = term.gradient();
      for (int axis = 0; axis < 3; ++axis) sum[column][axis] -= g[axis];
    }
  }

  GPUCOORD_INLINE void store(const Scales &scales, int count, double *output) const
  {
    for (int column = 0; column < count; ++column)
      for (int c = 0; c < output_width(pass); ++c)
        *output++ = Lanes<Doubles>::sum(sum[column][c]) *
                    (pass == Pass::counts ? scales.value : scales.gradient[c]);
  }
};

// Lanes past the end get NaN, which marks them as no row.
static GPUCOORD_INLINE Doubles row_labels(const Sites &rows, int first)
{
  Doubles label;
  if (first + double_lanes <= rows.count) {
    __builtin_memcpy(&label, rows.label + first, sizeof label);
    return label;
  }
  label = splat<Doubles>(__builtin_nan(""));
  for (int lane = 0; first + lane < rows.count; ++lane) label[lane] = rows.label[first + lane];
  return label;
}

template <Pass pass, class Form>
static void sweep_point_rows(const PointsSweep &sweep, const Form form, int begin, int end,
                             double *column_share, double *totals)
{
  const NearestImage nearest = sweep.nearest;
  Doubles value{};
  Doubles virial[virial_size]{};
  const int last = lesser(end * cluster_size, sweep.rows.count);
  // Once even with no columns, which leaves the rows' output at zero.
  for (int block = 0; block == 0 || block < sweep.columns.count; block += column_block) {
    const int count = lesser(column_block, sweep.columns.count - block);
    ColumnSums<pass> columns(count);
    for (int first = begin * cluster_size; first < last; first += double_lanes) {
      auto rows = RowLanes<pass>::load(sweep.rows, first);
      const Doubles label = row_labels(sweep.rows, first);
      for (int c = 0; c < count; ++c) {
        const Site column = sweep.column(block + c);
        const Vec3<Doubles> d = nearest(rows.position - as<Doubles>(column.position));
        if (Lanes<Doubles>::below(norm2(form.measure(d)), splat<Doubles>(form.cutoff2)) == 0)
          continue;
        const Doubles apart = label - sweep.columns.label[block + c];
        PairTerm<Doubles> term = pair_term(form, d, apart * apart > Doubles{});
        rows.add(term, column.weight, virial);
        if (column_share != nullptr) columns.add(c, term);
      }
      value += rows.value;
      if (block == 0)
        rows.template store<false>(form.scales, first, sweep.rows.count, sweep.row_output);
      else
        rows.template store<true>(form.scales, first, sweep.rows.count, sweep.row_output);
    }
    if (column_share != nullptr)
      columns.store(form.scales, count, column_share + std::ptrdiff_t{block} * output_width(pass));
  }
  add_totals(form.scales, value, virial, totals);
}

static void sweep_points(const PointsSweep &sweep, int begin, int end, double *column_share,
                         double *totals)
{
  with_form<double>(sweep.function, 1, [&](const auto &form) {
    with_pass(sweep.pass, [&](auto pass) {
      sweep_point_rows<decltype(pass)::value>(sweep, form, begin, end, column_share, totals);
    });
  });
}

} // namespace gpucoord
