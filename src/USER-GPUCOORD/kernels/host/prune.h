// The inner list and its masks, on the host.
#pragma once

#include "device/host/simd.h"
#include "kernels/tile_search.h"

namespace gpucoord {
namespace { // Each instruction set needs its own copy.

class ClusterPruning {
public:
  ClusterPruning(const SiteTables &tables, const TilePruning &pruning, int cluster)
      : columns_(tables.set[pruning.list.columns].site),
        column_count_(tables.set[pruning.list.columns].count), first_row_(cluster * cluster_size),
        compares_keys_(pruning.compares_keys),
        own_(0x0101010101010101U * own_rows(tables, tables.set[pruning.list.rows], cluster))
  {
    const Site *rows = tables.set[pruning.list.rows].site + first_row_;
    origin_ = rows->position;
    float extent2 = 0;
    for (int row = 0; row < cluster_size; ++row) {
      const Site &site = rows[lesser(row, pruning.list.row_count - 1 - first_row_)];
      const Vec3f p = as<float>(site.position - origin_);
      for (int axis = 0; axis < 3; ++axis) position_[axis][row] = p[axis];
      key_[row] = site.key;
      extent2 = greater(extent2, norm2(p));
    }
    radius2_ = padded_radius2(pruning.list.radius, __builtin_sqrtf(extent2));
  }

  [[nodiscard]] TileMask mask(TileColumn tile, const Vec3d &shift) const
  {
    using L = Lanes<Floats>;
    const int first = tile.first_site();
    const int count = lesser(cluster_size, column_count_ - first);
    const Vec3d offset = shift - origin_;
    const Quad quad_offset{offset.x, offset.y, offset.z, 0};
    TileMask mask = 0;
#pragma GCC unroll 8
    for (int c = 0; c < cluster_size; ++c) {
      const Vec3d &site = columns_[first + lesser(c, count - 1)].position;
      const auto p =
          __builtin_convertvector(Quad{site.x, site.y, site.z, 0} + quad_offset, FloatQuad);
      for (int row = 0; row < cluster_size; row += float_lanes) {
        const Vec3<Floats> d{L::load(&position_[0][row]) - p[0], L::load(&position_[1][row]) - p[1],
                             L::load(&position_[2][row]) - p[2]};
        mask |= TileMask{L::below(norm2(d), splat<Floats>(radius2_))} << (c * cluster_size + row);
      }
    }
    mask &= own_ >> (cluster_size - count) * cluster_size;
    if (!compares_keys_) return first == first_row_ ? mask & ~diagonal : mask;
    return mask != 0 ? mask & ~same_keys(first, count) : 0;
  }

private:
  using FloatQuad = float __attribute__((vector_size(16)));
  static constexpr TileMask diagonal = 0x8040201008040201U;

  [[nodiscard]] TileMask same_keys(int first, int count) const
  {
    TileMask same = 0;
    for (int row = 0; row < cluster_size; row += double_lanes) {
      for (int c = 0; c < count; ++c) {
        // Different keys are at least a half apart.
        const Doubles apart = Lanes<Doubles>::load(&key_[row]) - columns_[first + c].key;
        const TileMask equal = Lanes<Doubles>::below(apart * apart, splat<Doubles>(0.01));
        same |= equal << (c * cluster_size + row);
      }
    }
    return same;
  }

  const Site *columns_;
  int column_count_;
  int first_row_;
  bool compares_keys_;
  TileMask own_;
  Vec3d origin_{};
  float radius2_ = 0;
  float position_[3][cluster_size]{};
  ExclusionKey key_[cluster_size]{};
};

inline void prune_clusters(const SiteTables &tables, const TilePruning &pruning, int begin, int end)
{
  const ImageShifts shift(tables.motion.lattice);
  const Tiles &tiles = pruning.list.tiles;
  Word pairs = 0;
  for (int cluster = begin; cluster < end; ++cluster) {
    TileRange &range = tiles.range[cluster];
    if (range.outer_count == 0) continue;
    const ClusterPruning rows(tables, pruning, cluster);
    TileColumn *column = tiles.column + range.first;
    int kept = 0;
    int images = 0;
    for (int k = 0; k < range.outer_count; ++k) {
      const TileColumn tile = column[k];
      const TileMask mask = rows.mask(tile, shift[tile.image()]);
      // An empty tile may trade places with another, which spares a branch.
      column[k] = column[kept];
      column[kept] = tile;
      tiles.mask[range.first + kept] = mask;
      kept += mask != 0 ? 1 : 0;
      images |= mask != 0 ? tile.image() : 0;
      if (pruning.pairs != nullptr) pairs += __builtin_popcountll(mask);
    }
    range = range.pruned(kept, images != 0);
  }
  if (pruning.pairs != nullptr) atomic_add(pruning.pairs, pairs);
}

} // namespace
} // namespace gpucoord
