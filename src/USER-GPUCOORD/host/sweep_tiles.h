// Sums over tiles: rows across the lanes, and one step for each column that has a pair.
#pragma once

#include "core/tiles.h"
#include "host/simd.h"

namespace gpucoord {

// The lowest bit of each byte of `mask` that has any.
static GPUCOORD_INLINE TileMask occupied_columns(TileMask mask)
{
  mask |= mask >> 4U;
  mask |= mask >> 2U;
  mask |= mask >> 1U;
  return mask & 0x0101010101010101U;
}

template <Pass pass, class Form>
static void sweep_tile_rows(const TileSweep &sweep, const Form form, int begin, int end,
                            double *totals)
{
  Vec3d shift[image_count];
  for (int image = 0; image < image_count; ++image)
    shift[image] = image_shift(sweep.lattice, image);
  const Integers lane_bit = (Integers{} + 1) << Lanes<Doubles>::indices();
  constexpr TileMask lane_rows = 0x0101010101010101U * ((1U << double_lanes) - 1);

  Doubles value{};
  Doubles virial[virial_size]{};
  const int last = lesser(end * cluster_size, sweep.rows.count);
  for (int first = begin * cluster_size; first < last; first += double_lanes) {
    auto rows = RowLanes<pass>::load(sweep.rows, first);
    const TileRange range = sweep.tiles.range[first / cluster_size];
    for (std::int64_t t = range.first; t < range.first + range.count; ++t) {
      const TileMask mask = sweep.tiles.mask[t] >> (first % cluster_size) & lane_rows;
      const TileColumn tile = sweep.tiles.column[t];
      const Site *columns = sweep.columns.site + tile.first_site();
      const Vec3<Doubles> shifted = rows.position - as<Doubles>(shift[tile.image()]);
      for (TileMask left = occupied_columns(mask); left != 0; left &= left - 1) {
        const int bit = __builtin_ctzll(left);
        const Site &column = columns[bit / cluster_size];
        const auto listed = (lane_bit & static_cast<std::int64_t>(mask >> bit)) != 0;
        PairTerm<Doubles> term = pair_term(form, shifted - as<Doubles>(column.position), listed);
        rows.add(term, column.weight, virial);
      }
    }
    value += rows.value;
    rows.template store<false>(form.scales, first, sweep.rows.count, sweep.output);
  }
  add_totals(form.scales, value, virial, totals);
}

static void sweep_tiles(const TileSweep &sweep, int begin, int end, double *totals)
{
  with_form<double>(sweep.function, 1, [&](const auto &form) {
    with_pass(sweep.pass, [&](auto pass) {
      sweep_tile_rows<decltype(pass)::value>(sweep, form, begin, end, totals);
    });
  });
}

} // namespace gpucoord
