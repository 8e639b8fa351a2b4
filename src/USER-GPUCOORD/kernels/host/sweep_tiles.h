// Sums over tiles: rows across the lanes, and one step for each column that has a pair.
#pragma once

#include "device/host/simd.h"
#include "kernels/sweep.h"

#include <cstddef>
#include <utility>

namespace gpucoord {
namespace { // Each instruction set needs its own copy.

// A few rows, one in each lane, with their running sums.
template <Pass pass> struct RowLanes {
  Vec3<Doubles> position;
  Doubles weight;
  Doubles value{};
  Vec3<Doubles> gradient{};

  // Lanes past the end repeat the last row.
  template <int... lane>
  static GPUCOORD_INLINE RowLanes load(const SweptSites &rows, int first, int last,
                                       std::integer_sequence<int, lane...> /*lanes*/)
  {
    const Site *site = rows.site;
    return {{Doubles{site[lesser(first + lane, last)].position.x...},
             Doubles{site[lesser(first + lane, last)].position.y...},
             Doubles{site[lesser(first + lane, last)].position.z...}},
            has_weights(pass) ? Doubles{rows.weight_of(lesser(first + lane, last))...} : Doubles{}};
  }

  GPUCOORD_INLINE void add(PairTerm<Doubles> &term, double column_weight,
                           Doubles (&virial)[virial_size])
  {
    value += term.value;
    if constexpr (has_weights(pass)) term.slope *= weight + column_weight;
    if constexpr (pass != Pass::counts) gradient += term.gradient();
    if constexpr (pass == Pass::virial) add_to_virial(term.d, term.gradient(), virial);
  }

  GPUCOORD_INLINE void store(const Scales &scales, int first, int row_count, double *output) const
  {
    if (output == nullptr) return;
    const Vec3<Doubles> g = gradient * as<Doubles>(scales.gradient);
    const Doubles column[3] = {pass == Pass::counts ? value * scales.value : g.x, g.y, g.z};
    output += std::ptrdiff_t{first} * output_width(pass);
    for (int lane = 0, lanes = lesser(double_lanes, row_count - first); lane < lanes; ++lane)
      for (int c = 0; c < output_width(pass); ++c) *output++ = column[c][lane];
  }
};

// The columns that have a pair with some rows, in a queue, so that the loop over them has no
// branch that is hard to predict.
class ColumnQueue {
public:
  static constexpr int tiles_at_once = 32; // The queue then stays in the first cache.

  struct Entry {
    int slot;
    std::uint8_t rows;
    std::uint8_t image;
  };

  GPUCOORD_INLINE void fill(const Tiles &tiles, std::int64_t begin, std::int64_t end, int first_row)
  {
    length = 0;
    for (std::int64_t t = begin; t < end; ++t) append(tiles.column[t], tiles.mask[t] >> first_row);
    // Columns are taken a few at a time, and the last few may be idle.
    for (int k = 0; k < spare; ++k) entry[length + k] = {};
  }

  static constexpr int spare = 4;
  int length = 0;
  Entry entry[tiles_at_once * cluster_size + spare];

private:
  // Those columns whose byte of the mask has a row in the lanes.
  GPUCOORD_INLINE void append(TileColumn tile, TileMask mask)
  {
#if GPUCOORD_SIMD_BYTES == 64
    static_assert(sizeof(Entry) == 8 && offsetof(Entry, rows) == 4 && offsetof(Entry, image) == 5);
    const __m128i bytes = _mm_cvtsi64_si128(static_cast<long long>(mask));
    const auto rows = reinterpret_cast<Integers>(_mm512_maskz_cvtepu8_epi64(0xFF, bytes));
    const Integers entries = (Integers{0, 1, 2, 3, 4, 5, 6, 7} +
                              (tile.first_site() | std::int64_t{tile.image()} << 40)) |
                             rows << 32;
    const __mmask8 listed =
        _mm512_test_epi64_mask(reinterpret_cast<__m512i>(rows), reinterpret_cast<__m512i>(rows));
    _mm512_storeu_si512(entry + length,
                        _mm512_maskz_compress_epi64(listed, reinterpret_cast<__m512i>(entries)));
    length += __builtin_popcount(listed);
#else
    constexpr unsigned all_rows = (1U << double_lanes) - 1;
#pragma GCC unroll 8
    for (int c = 0; c < cluster_size; ++c) {
      const auto rows = static_cast<std::uint8_t>(mask >> c * cluster_size & all_rows);
      entry[length] = {tile.first_site() + c, rows, static_cast<std::uint8_t>(tile.image())};
      length += rows != 0 ? 1 : 0;
    }
#endif
  }
};

template <Pass pass, class Form>
void sweep_tile_rows(const SiteTables &tables, const TileSweep &sweep, const Form form, int begin,
                     int end, double (&sums)[1 + virial_size])
{
  const ImageShifts shift(tables.motion.lattice);
  const Integers lane_bit = (Integers{} + 1) << Lanes<Doubles>::indices();
  constexpr int together = takes_several_pairs<Form> ? double_lanes / 2 : 1;
  static_assert(together <= ColumnQueue::spare);

  const Tiles &tiles = sweep.list.tiles;
  const SweptSites columns = sweep.columns;
  const int row_count = sweep.list.row_count;
  Doubles value{};
  Doubles virial[virial_size]{};
  ColumnQueue queue;
  for (int first = begin * cluster_size; first < lesser(end * cluster_size, row_count);
       first += double_lanes) {
    const TileRange range = tiles.range[first / cluster_size];
    if (!includes(sweep.portion, range.needs_halo != 0)) continue;
    auto rows = RowLanes<pass>::load(sweep.rows, first, row_count - 1,
                                     std::make_integer_sequence<int, double_lanes>{});
    const std::int64_t last = range.first + range.count;
    for (std::int64_t t = range.first; t < last; t += ColumnQueue::tiles_at_once) {
      queue.fill(tiles, t, lesser(t + ColumnQueue::tiles_at_once, last), first % cluster_size);
      const auto meet_queue = [&](auto with_images) __attribute__((always_inline)) {
        for (int k = 0; k < queue.length; k += together) {
          Vec3<Doubles> separation[together];
          Integers listed[together];
          PairTerm<Doubles> term[together];
#pragma GCC unroll 4
          for (int p = 0; p < together; ++p) {
            const ColumnQueue::Entry entry = queue.entry[k + p];
            Vec3d column = columns.site[entry.slot].position;
            if constexpr (with_images) column += shift[entry.image];
            separation[p] = rows.position - as<Doubles>(column);
            listed[p] = (lane_bit & entry.rows) != 0;
          }
          pair_terms(form, separation, listed, term);
#pragma GCC unroll 4
          for (int p = 0; p < together; ++p)
            rows.add(term[p], has_weights(pass) ? columns.weight_of(queue.entry[k + p].slot) : 0,
                     virial);
        }
      };
      if (range.has_images != 0)
        meet_queue(std::true_type{});
      else
        meet_queue(std::false_type{});
    }
    value += rows.value;
    rows.store(form.scales, first, row_count, sweep.output);
  }
  sums[0] += Lanes<Doubles>::sum(value) * form.scales.value;
  for (int k = 0; k < virial_size; ++k)
    sums[1 + k] += Lanes<Doubles>::sum(virial[k]) * form.scales.virial[k];
}

// Flattened, so that none of it is shared among the instruction sets.
__attribute__((flatten)) inline void sweep_by_cells(const SiteTables &tables,
                                                    const TileSweep &sweep, int begin, int end,
                                                    double (&sums)[1 + virial_size])
{
  for (int row = begin * cluster_size; row < lesser(end * cluster_size, sweep.list.row_count);
       ++row)
    sweep_row_by_cells(tables, sweep, row, sums);
}

inline void sweep_tiles(const SiteTables &tables, const TileSweep &sweep, int begin, int end,
                        double (&sums)[1 + virial_size])
{
  if (sweep_is_idle(tables, sweep)) return;
  if (tables.is_outrun()) return sweep_by_cells(tables, sweep, begin, end, sums);
  with_sweep_form<double>(sweep.function, 1, [&](const auto &form) {
    with_pass(sweep.pass, [&](auto pass) {
      sweep_tile_rows<decltype(pass)::value>(tables, sweep, form, begin, end, sums);
    });
  });
}

} // namespace
} // namespace gpucoord
