// Sums over tiles: a thread takes a row, or some of its tiles, and goes through its bits of the
// masks.
#include "kernels/sweep.h"

#include "kernels/kokkos/listed_columns.h"
#include "kernels/kokkos/row_sums.h"

namespace gpucoord::kokkos {
namespace {

// Out of line, so that it costs the loop over pairs no registers.
GPUCOORD_RARE ValueAndVirial sum_by_cells(const SiteTables &tables, const TileSweep &sweep, int row)
{
  double sum[1 + virial_size]{};
  sweep_row_by_cells(tables, sweep, row, sum);
  return {sum[0], {sum[1], sum[2], sum[3], sum[4], sum[5], sum[6]}};
}

// In mixed precision, only the switching function is in float. Rows that aren't `shared` have a
// kernel of their own, since a stride through the tiles would cost them a twentieth of their time.
template <Pass pass, class Form, bool shared> struct SweepRow {
  using Real = typename Form::Real;

  SiteTables tables;
  TileSweep sweep;
  Form form;
  double inverse_unit;
  ImageShifts shift;

  struct Row {
    Vec3d position;
    double weight;
    double value = 0;
    Vec3d gradient{};
    double virial[virial_size]{};
  };

  GPUCOORD_INLINE void add_pair(Row &row, ListedColumns::Column column) const
  {
    const Site site = sweep.columns.site[column.slot]; // As a whole, it takes fewer loads.
    const double weight = has_weights(pass) ? row.weight + sweep.columns.weight_of(column.slot) : 1;
    // In this order, the two ends of a pair get opposite separations to the last bit.
    Vec3d separation = row.position - site.position;
    if (column.image != 0) separation -= shift[column.image];
    if constexpr (std::is_same_v<Real, float>) separation = separation * inverse_unit;
    const PairTerm<Real> term = pair_term(form, as<Real>(separation), true);
    row.value += term.value;
    if constexpr (pass == Pass::counts) return;
    const Vec3d gradient = as<double>(term.d) * (term.slope * weight);
    row.gradient += gradient;
    if constexpr (pass == Pass::virial) add_to_virial(as<double>(term.d), gradient, row.virial);
  }

  [[nodiscard]] GPUCOORD_INLINE ValueAndVirial sum_by_tiles(const RowPart &part) const
  {
    const int slot = part.row;
    const Tiles &tiles = sweep.list.tiles;
    const TileRange range = tiles.range[slot / cluster_size];
    const bool is_due = part.exists && includes(sweep.portion, range.needs_halo != 0);
    Row row{sweep.rows.site[slot].position, has_weights(pass) ? sweep.rows.weight_of(slot) : 1};
    const int count = is_due ? static_cast<int>(range.count) : 0;
    // A row's pairs crowd into runs of tiles, so its threads take turns at them.
    const int stride = shared ? part.sharers : 1;
    GPUCOORD_ROLLED
    for (int done = part.place; done < count; done += ListedColumns::most_tiles * stride) {
      ListedColumns listed(tiles, range.first + done, count - done, stride, slot);
      // GCC drops the annotation of a loop whose condition is a call.
      GPUCOORD_ROLLED
      for (bool spent = listed.is_empty(); !spent; spent = listed.is_empty())
        add_pair(row, listed.take());
    }

    const Scales &scales = form.scales;
    ValueAndVirial own{row.value * scales.value, {}};
    GPUCOORD_UNROLL
    for (int k = 0; k < virial_size; ++k) own.virial[k] = row.virial[k] * scales.virial[k];
    if (sweep.output == nullptr) return own;
    const bool writes = is_due && part.place == 0;
    if constexpr (pass == Pass::counts) {
      const double value = part.total(own.value);
      if (writes) sweep.output[slot] = value;
      // The total is then that of the rows' numbers, to the last bit.
      own.value = writes ? value : 0;
    } else {
      const Vec3d gradient{part.total(row.gradient.x), part.total(row.gradient.y),
                           part.total(row.gradient.z)};
      if (writes) reinterpret_cast<Vec3d *>(sweep.output)[slot] = gradient * scales.gradient;
    }
    return own;
  }

  GPUCOORD_INLINE void operator()(const RowPart &part, ValueAndVirial &total) const
  {
    if (sweep_is_idle(tables, sweep)) return;
    const bool leads = part.exists && part.place == 0;
    if (tables.is_outrun() && !leads) return;
    const ValueAndVirial own =
        tables.is_outrun() ? sum_by_cells(tables, sweep, part.row) : sum_by_tiles(part);
    const auto earlier = [&](int k) {
      return leads && part.row == 0 ? earlier_sum(tables, sweep, k) : 0;
    };
    total.value += own.value + earlier(0);
    if constexpr (pass == Pass::virial) {
      GPUCOORD_UNROLL
      for (int k = 0; k < virial_size; ++k) total.virial[k] += own.virial[k] + earlier(1 + k);
    }
  }
};

template <class Real>
void launch_in(const SiteTables &tables, const TileSweep &sweep, double unit, RowSums &sums)
{
  const SumTargets targets{sweep.place_of_sum(0), sweep.place_of_sum(1), false};
  const int rows = sweep.list.row_count;
  const int sharers = sums.processor.sharers_for(rows, /*most=*/8, /*waves=*/4);
  const ImageShifts shift(tables.motion.lattice);
  const auto add_up = [&](const auto &row) {
    sums.add_up</*resident_teams=*/16>("gpucoord::sweep", rows, sharers, targets, row);
  };
  with_sweep_form<Real>(sweep.function, unit, [&](const auto &form) {
    with_pass(sweep.pass, [&](auto constant) {
      using Form = std::decay_t<decltype(form)>;
      constexpr Pass pass = decltype(constant)::value;
      if (sharers > 1)
        add_up(SweepRow<pass, Form, true>{tables, sweep, form, 1 / unit, shift});
      else
        add_up(SweepRow<pass, Form, false>{tables, sweep, form, 1 / unit, shift});
    });
  });
}

} // namespace

void launch(const SiteTables &tables, const TileSweep &sweep, RowSums &sums)
{
  if (sweep.grid_step > 0)
    launch_in<float>(tables, sweep, sweep.grid_step, sums);
  else
    launch_in<double>(tables, sweep, 1, sums);
}

} // namespace gpucoord::kokkos
