// The inner list, in two launches: a thread for each tile forms its mask, and then one for each row
// cluster puts the tiles in order.
#pragma once

#include "backend/kokkos/launch.h"
#include "neighbor/tile_search.h"

namespace gpucoord::kokkos {

GPUCOORD_INLINE TileMask without_equal_keys(TileMask mask, const Site *rows, const Site *columns)
{
  for (TileMask left = mask; left != 0; left &= left - 1) {
    const int bit = Kokkos::Experimental::countr_zero_builtin(left);
    if (rows[bit % cluster_size].key == columns[bit / cluster_size].key)
      mask &= ~(TileMask{1} << bit);
  }
  return mask;
}

struct FormMasks {
  SiteTables tables;
  TilePruning pruning;

  GPUCOORD_INLINE void operator()(const Member &member) const
  {
    const TileListView &list = pruning.list;
    const TileRange range = list.tiles.range[member.league_rank()];
    const int first_row = member.league_rank() * cluster_size;
    const int last_row = lesser(cluster_size, list.row_count - first_row) - 1;
    const Site *rows = tables.set[list.rows].site + first_row;
    const SetView &columns = tables.set[list.columns];
    const unsigned own = own_rows(tables, tables.set[list.rows], member.league_rank());

    const Vec3d origin = rows->position;
    Vec3f position[cluster_size];
    float extent2 = 0;
    GPUCOORD_UNROLL
    for (int row = 0; row < cluster_size; ++row) {
      position[row] = as<float>(rows[lesser(row, last_row)].position - origin);
      extent2 = greater(extent2, norm2(position[row]));
    }
    const float radius2 = padded_radius2(list.radius, std::sqrt(extent2));

    for (int k = member.team_rank(); k < range.outer_count; k += member.team_size()) {
      const TileColumn tile = list.tiles.column[range.first + k];
      const Vec3d offset = image_shift(tables.motion.lattice, tile.image()) - origin;
      const Site *column = columns.site + tile.first_site();
      const int last_column = lesser(cluster_size, columns.count - tile.first_site()) - 1;
      TileMask mask = 0;
      GPUCOORD_UNROLL
      for (int c = 0; c < cluster_size; ++c) {
        const Vec3f p = as<float>(column[lesser(c, last_column)].position + offset);
        unsigned near = 0;
        GPUCOORD_UNROLL
        for (int row = 0; row < cluster_size; ++row)
          near |= (norm2(position[row] - p) < radius2 ? 1U : 0U) << row;
        mask |= TileMask{c <= last_column ? near & own : 0} << c * cluster_size;
      }
      constexpr TileMask diagonal = 0x8040201008040201;
      if (pruning.compares_keys)
        mask = without_equal_keys(mask, rows, column);
      else if (tile.first_site() == first_row)
        mask &= ~diagonal;
      list.tiles.mask[range.first + k] = mask;
    }
  }
};

struct MovePairsToFront {
  Tiles tiles;
  Word *pairs;

  GPUCOORD_INLINE void operator()(int cluster) const
  {
    const TileRange range = tiles.range[cluster];
    std::int64_t next = range.first;
    bool has_images = false;
    Word listed = 0;
    for (std::int64_t k = range.first; k < range.first + range.outer_count; ++k) {
      const TileMask mask = tiles.mask[k];
      if (mask == 0) continue;
      has_images = has_images || tiles.column[k].image() != 0;
      listed += Kokkos::Experimental::popcount_builtin(mask);
      Kokkos::kokkos_swap(tiles.column[k], tiles.column[next]);
      tiles.mask[next++] = mask;
    }
    tiles.range[cluster] = {range.first, range.outer_count,
                            static_cast<unsigned>(next - range.first), has_images ? 1U : 0U};
    if (pairs != nullptr) gpucoord::atomic_add(pairs, listed);
  }
};

} // namespace gpucoord::kokkos
