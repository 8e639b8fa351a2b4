// The inner list: a team takes a row cluster. A thread for each column of a tile forms its mask,
// and then one for each tile puts them in order.
#pragma once

#include "device/kokkos/launch.h"
#include "kernels/near_rows.h"
#include "kernels/tile_search.h"

namespace gpucoord::kokkos {

struct PruneTiles {
  SiteTables tables;
  TilePruning pruning;

  GPUCOORD_INLINE void operator()(const Member &member) const
  {
    const TileRange range = pruning.list.tiles.range[member.league_rank()];
    form_masks(member, range);
    member.team_barrier();
    move_pairs_to_front(Team(member), range);
  }

  GPUCOORD_INLINE void form_masks(const Member &member, const TileRange &range) const
  {
    const TileListView &list = pruning.list;
    const int first_row = member.league_rank() * cluster_size;
    const int last_row = lesser(cluster_size, list.row_count - first_row) - 1;
    const Site *rows = tables.set[list.rows].site + first_row;
    const Site *columns = tables.set[list.columns].site;
    const int column_count = tables.set[list.columns].count;
    const unsigned own = own_rows(tables, tables.set[list.rows], member.league_rank());

    const Vec3d origin = rows->position;
    const NearRows in_float(list.radius, [&](int row) GPUCOORD_LAMBDA {
      return as<float>(rows[lesser(row, last_row)].position - origin);
    });
    const TileColumn *tiles = list.tiles.column + range.first;
    // Byte c of a mask is its column c, since every GPU is little-endian.
    auto *bytes = reinterpret_cast<std::uint8_t *>(list.tiles.mask + range.first);
    GPUCOORD_UNROLL_TWICE
    for (std::int64_t k = member.team_rank(); k < std::int64_t{range.outer_count} * cluster_size;
         k += member.team_size()) {
      const TileColumn tile = tiles[static_cast<std::uint64_t>(k) / cluster_size];
      const int slot =
          tile.first_site() + static_cast<int>(static_cast<std::uint64_t>(k) % cluster_size);
      const Site column = columns[lesser(slot, column_count - 1)];
      Vec3d offset = column.position - origin;
      if (tile.image() != 0) offset += image_shift(tables.motion.lattice, tile.image());
      unsigned near = in_float.near(as<float>(offset));
      if (pruning.compares_keys) {
        for (int row = 0; row <= last_row && near != 0; ++row)
          if (rows[row].key == column.key) near &= ~(1U << row);
      } else if (tile.first_site() == first_row) {
        near &= ~(1U << (slot - first_row));
      }
      bytes[k] = slot < column_count ? near & own : 0;
    }
  }

  GPUCOORD_INLINE void move_pairs_to_front(const Team &team, const TileRange &range) const
  {
    TileColumn *column = pruning.list.tiles.column + range.first;
    TileMask *masks = pruning.list.tiles.mask + range.first;
    int kept = 0;
    bool has_images = false;
    for (int start = 0; start < range.outer_count; start += team.member.team_size()) {
      const bool exists = start + team.lane < range.outer_count;
      const TileMask mask = exists ? masks[start + team.lane] : 0;
      const TileColumn tile = exists ? column[start + team.lane] : TileColumn{};
      const int before = team.member.team_scan(mask != 0 ? 1 : 0);
      // The empty tiles that these displace, and then their own, take the places that are left.
      const bool displaces = mask != 0 && kept + before < start;
      const TileColumn displaced = displaces ? column[kept + before] : TileColumn{};
      // One sum counts the tiles with a pair, those of other images, and the pairs.
      const int pairs = Kokkos::Experimental::popcount_builtin(mask);
      const int counts =
          team.sum(mask == 0 ? 0 : 1 | (tile.image() != 0 ? 1 << 8 : 0) | pairs << 16);
      const int found = counts & 0xFF;
      if (mask != 0) {
        column[kept + before] = tile;
        masks[kept + before] = mask;
        if (displaces) column[greater(kept + found, start) + before] = displaced;
      } else if (exists) {
        column[start + found + team.lane - before] = tile;
      }
      kept += found;
      has_images = has_images || (counts & 0xFF00) != 0;
      if (team.lane == 0 && pruning.pairs != nullptr)
        gpucoord::atomic_add(pruning.pairs, static_cast<Word>(counts >> 16));
      team.member.team_barrier();
    }
    if (team.lane == 0)
      pruning.list.tiles.range[team.member.league_rank()] = range.pruned(kept, has_images);
  }
};

} // namespace gpucoord::kokkos
