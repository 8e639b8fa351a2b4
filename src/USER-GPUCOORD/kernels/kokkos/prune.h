// The inner list, in two launches: a thread for each column of a tile forms its mask, and then one
// for each row cluster puts the tiles in order.
#pragma once

#include "device/kokkos/launch.h"
#include "kernels/tile_search.h"

namespace gpucoord::kokkos {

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
    const Site *columns = tables.set[list.columns].site;
    const int column_count = tables.set[list.columns].count;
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

    const TileColumn *tiles = list.tiles.column + range.first;
    // Byte c of a mask is its column c, since every GPU is little-endian.
    auto *bytes = reinterpret_cast<std::uint8_t *>(list.tiles.mask + range.first);
    for (std::int64_t k = member.team_rank(); k < std::int64_t{range.outer_count} * cluster_size;
         k += member.team_size()) {
      const TileColumn tile = tiles[static_cast<std::uint64_t>(k) / cluster_size];
      const int slot =
          tile.first_site() + static_cast<int>(static_cast<std::uint64_t>(k) % cluster_size);
      const Site column = columns[lesser(slot, column_count - 1)];
      Vec3d offset = column.position - origin;
      if (tile.image() != 0) offset += image_shift(tables.motion.lattice, tile.image());
      const Vec3f p = as<float>(offset);
      unsigned near = 0;
      GPUCOORD_UNROLL
      for (int row = 0; row < cluster_size; ++row)
        near |= (norm2(position[row] - p) < radius2 ? 1U : 0U) << row;
      if (pruning.compares_keys) {
        for (int row = 0; row <= last_row && near != 0; ++row)
          if (rows[row].key == column.key) near &= ~(1U << row);
      } else if (tile.first_site() == first_row) {
        near &= ~(1U << (slot - first_row));
      }
      bytes[k] = slot < column_count ? near & own : 0;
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
    tiles.range[cluster] = range.pruned(static_cast<int>(next - range.first), has_images);
    if (pairs != nullptr) gpucoord::atomic_add(pairs, listed);
  }
};

} // namespace gpucoord::kokkos
