// A sum of one switching function over tiles, as a backend is asked for it.
#pragma once

#include "kernels/site_tables.h"

namespace gpucoord {

enum class Pass : std::uint8_t {
  counts,   // Each row's coordination.
  gradient, // Each row's gradient.
  weighted, // The same, with each pair scaled by the sum of its sites' weights.
  virial    // The same again, and the virial.
};

GPUCOORD_INLINE constexpr int output_width(Pass pass) { return pass == Pass::counts ? 1 : 3; }
GPUCOORD_INLINE constexpr bool has_weights(Pass pass) { return pass >= Pass::weighted; }

template <class Use> GPUCOORD_HOST_INLINE void with_pass(Pass pass, Use &&use)
{
  switch (pass) {
    case Pass::counts: use(std::integral_constant<Pass, Pass::counts>{}); break;
    case Pass::gradient: use(std::integral_constant<Pass, Pass::gradient>{}); break;
    case Pass::weighted: use(std::integral_constant<Pass, Pass::weighted>{}); break;
    case Pass::virial: use(std::integral_constant<Pass, Pass::virial>{}); break;
  }
}

struct SweptSites {
  const Site *site;
  const GridSite *grid_site;
  const double *weight; // Null if all have `common_weight`.
  double common_weight;

  [[nodiscard]] GPUCOORD_INLINE double weight_of(int slot) const
  {
    return weight != nullptr ? weight[slot] : common_weight;
  }
};

// For each row, a sum over its listed columns. If the sites have outrun the tiles, the interior
// does nothing, and the boundary takes all rows. Otherwise it adds to the interior's sums.
struct TileSweep {
  static constexpr Kernel kernel{"sweep", Role::loop};

  Pass pass;
  Portion portion = Portion::whole;
  Switch function;
  GeneralForm<double> exact; // The same, for the way through the cells.
  double reach;
  double grid_step; // Of the grid sites; zero for double precision.
  TileListView list;
  SweptSites rows;
  SweptSites columns;
  const double *engaged; // If this points to a zero, there is nothing to do.
  double *output;        // output_width(pass) numbers a row, or null.
  double *total;         // Takes the unweighted sum over the visited pairs, unless it is null.
  double *virial;        // Takes theirs, in that pass.

  // Of the total, and then of the virial's components. Null if it isn't wanted.
  [[nodiscard]] GPUCOORD_INLINE double *place_of_sum(int k) const
  {
    return k == 0 ? total : pass == Pass::virial ? virial + (k - 1) : nullptr;
  }
};

GPUCOORD_INLINE bool sweep_is_idle(const SiteTables &tables, const TileSweep &sweep)
{
  return tables.has_failed() || (sweep.engaged != nullptr && *sweep.engaged == 0) ||
         (sweep.portion == Portion::interior && tables.is_outrun());
}

// What the interior has left in sum k, for this sweep to add to.
GPUCOORD_INLINE double earlier_sum(const SiteTables &tables, const TileSweep &sweep, int k)
{
  const double *place = sweep.place_of_sum(k);
  return sweep.portion == Portion::boundary && place != nullptr && !tables.is_outrun() ? *place : 0;
}

GPUCOORD_INLINE void store_sum(const SiteTables &tables, const TileSweep &sweep, int k, double sum)
{
  if (double *place = sweep.place_of_sum(k)) *place = earlier_sum(tables, sweep, k) + sum;
}

// What a sweep does for one row when the sites have outrun its tiles. It adds the row's part to the
// total and the virial, in `sums`.
GPUCOORD_INLINE void sweep_row_by_cells(const SiteTables &tables, const TileSweep &sweep, int row,
                                        double (&sums)[1 + virial_size])
{
  const SetView &columns = tables.set[sweep.list.columns];
  const Site own = sweep.rows.site[row];
  double number = 0;
  Vec3d gradient{};
  double virial[virial_size]{};
  const Stencil cells = tables.stencil(columns, own.position, sweep.reach);
  const bool whole = cells.is_futile(columns.count);
  // A row of the halo is another rank's to count.
  const bool is_own = is_own_slot(tables, sweep.list.rows, row);
  for (int k = 0; is_own && k < (whole ? 1 : static_cast<int>(cells.size())); ++k) {
    const SlotRange slots = whole ? SlotRange{0, columns.count} : cells[k].slots;
    for (int slot = slots.begin; slot < slots.end; ++slot) {
      const Site other = sweep.columns.site[slot];
      const Vec3d d = tables.nearest(own.position - other.position);
      if (norm2(d) >= loose_square(sweep.reach) || own.key == other.key) continue;
      const double weight =
          has_weights(sweep.pass) ? sweep.rows.weight_of(row) + sweep.columns.weight_of(slot) : 1;
      const PairTerm<double> term = pair_term(sweep.exact, d, true);
      const Vec3d g = term.gradient() * sweep.exact.scales.gradient * weight;
      number += term.value * sweep.exact.scales.value;
      gradient += g;
      add_to_virial(d, g, virial);
    }
  }
  sums[0] += number;
  for (int k = 0; k < virial_size; ++k) sums[1 + k] += virial[k];
  if (sweep.output == nullptr) return;
  if (sweep.pass == Pass::counts)
    sweep.output[row] = number;
  else
    reinterpret_cast<Vec3d *>(sweep.output)[row] = gradient;
}

} // namespace gpucoord
