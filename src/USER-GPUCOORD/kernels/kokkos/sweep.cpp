// Sums over tiles: a thread takes a row, and goes through its bits of the masks.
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

// In mixed precision, only the switching function is in float.
template <Pass pass, class Form> struct SweepRow {
  using Real = typename Form::Real;

  SiteTables tables;
  TileSweep sweep;
  Form form;
  double inverse_unit;
  Vec3d shift[image_count];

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

  [[nodiscard]] GPUCOORD_INLINE ValueAndVirial sum_by_tiles(int slot) const
  {
    const Tiles &tiles = sweep.list.tiles;
    const TileRange range = tiles.range[slot / cluster_size];
    if (!includes(sweep.portion, range.needs_halo != 0)) return {};
    Row row{sweep.rows.site[slot].position, has_weights(pass) ? sweep.rows.weight_of(slot) : 1};
    const auto count = static_cast<int>(range.count);
    GPUCOORD_ROLLED
    for (int done = 0; done < count; done += ListedColumns::most_tiles) {
      ListedColumns listed(tiles, range.first + done, count - done, slot);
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
    if constexpr (pass == Pass::counts)
      sweep.output[slot] = own.value;
    else
      reinterpret_cast<Vec3d *>(sweep.output)[slot] = row.gradient * scales.gradient;
    return own;
  }

  GPUCOORD_INLINE void operator()(int slot, ValueAndVirial &total) const
  {
    if (sweep_is_idle(tables, sweep)) return;
    const ValueAndVirial own =
        tables.is_outrun() ? sum_by_cells(tables, sweep, slot) : sum_by_tiles(slot);
    const auto earlier = [&](int k) { return slot == 0 ? earlier_sum(tables, sweep, k) : 0; };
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
  with_sweep_form<Real>(sweep.function, unit, [&](const auto &form) {
    with_pass(sweep.pass, [&](auto pass) {
      using Row = SweepRow<decltype(pass)::value, std::decay_t<decltype(form)>>;
      Row row{tables, sweep, form, 1 / unit, {}};
      for (int image = 0; image < image_count; ++image)
        row.shift[image] = image_shift(tables.motion.lattice, image);
      sums.add_up</*resident_teams=*/16>("gpucoord::sweep", sweep.list.row_count, targets, row);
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
