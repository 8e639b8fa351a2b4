// Finds each row cluster's tiles by walking the box tree.
#pragma once

#include "core/tiles.h"
#include "host/simd.h"

namespace gpucoord {

// A bit for each box of the group that is within the radius of [lo, hi].
static GPUCOORD_INLINE std::uint32_t near_boxes(const BoxGroup &group, const Vec3f &lo,
                                                const Vec3f &hi, float radius2)
{
  std::uint32_t near = 0;
  for (int first = 0; first < tree_fanout; first += float_lanes) {
    Floats distance2{};
    for (int axis = 0; axis < 3; ++axis) {
      const Floats gap = greater(greater(Lanes<Floats>::load(&group.lo[axis][first]) - hi[axis],
                                         lo[axis] - Lanes<Floats>::load(&group.hi[axis][first])),
                                 Floats{});
      distance2 += gap * gap;
    }
    near |= Lanes<Floats>::below(distance2, splat<Floats>(radius2)) << first;
  }
  return near;
}

class ClusterSearch {
public:
  GPUCOORD_INLINE ClusterSearch(const TileSearch &search, int cluster)
      : search_(search), radius2_(search.radius * search.radius),
        first_row_(cluster * cluster_size),
        row_count_(lesser(cluster_size, search.row_count - first_row_)),
        lo_(search.row_anchor[first_row_].position), hi_(lo_)
  {
    for (int row = 0; row < cluster_size; ++row) {
      // Missing rows are infinitely far from every column.
      const bool present = row < row_count_;
      const Vec3f p = search.row_anchor[present ? first_row_ + row : first_row_].position;
      for (int axis = 0; axis < 3; ++axis) row_[axis][row] = present ? p[axis] : HUGE_VALF;
      lo_ = {lesser(lo_.x, p.x), lesser(lo_.y, p.y), lesser(lo_.z, p.z)};
      hi_ = {greater(hi_.x, p.x), greater(hi_.y, p.y), greater(hi_.z, p.z)};
    }
  }

  // Stores up to `capacity` tiles, and counts all.
  GPUCOORD_INLINE SearchCount find(const Vec3f *shift, std::uint32_t images, TileColumn *column,
                                   TileMask *mask, std::int64_t capacity) const
  {
    const BoxTree &tree = search_.tree;
    SearchCount found{};
    for (; images != 0; images &= images - 1) {
      const int image = __builtin_ctz(images);
      if (!near_root(shift[image])) continue;
      struct Node {
        int level;
        int group;
      } stack[max_tree_levels * tree_fanout];
      stack[0] = {tree.root_level - 1, 0};
      for (int depth = 1; depth > 0;) {
        const Node node = stack[--depth];
        const BoxGroup &group = tree.group[tree.first_group[node.level] + node.group];
        for (std::uint32_t near = near_children(group, shift[image]); near != 0; near &= near - 1) {
          const int child = node.group * tree_fanout + __builtin_ctz(near);
          if (node.level > 0) {
            stack[depth++] = {node.level - 1, child};
            continue;
          }
          const TileMask pairs = tile_mask(child, shift[image]);
          if (static_cast<std::int64_t>(found.tiles) < capacity && pairs != 0) {
            column[found.tiles] = TileColumn::of(child, image);
            mask[found.tiles] = pairs;
          }
          found.tiles += pairs != 0 ? 1 : 0;
          found.pairs += __builtin_popcountll(pairs);
        }
      }
    }
    return found;
  }

private:
  [[nodiscard]] GPUCOORD_INLINE bool near_root(const Vec3f &shift) const
  {
    const BoxGroup &root = search_.tree.group[search_.tree.first_group[search_.tree.root_level]];
    for (int axis = 0; axis < 3; ++axis)
      if (root.lo[axis][0] + shift[axis] - hi_[axis] > search_.radius ||
          lo_[axis] - shift[axis] - root.hi[axis][0] > search_.radius)
        return false;
    return true;
  }

  [[nodiscard]] GPUCOORD_INLINE std::uint32_t near_children(const BoxGroup &group,
                                                            const Vec3f &shift) const
  {
    if (!search_.is_scattered(hi_ - lo_))
      return near_boxes(group, lo_ - shift, hi_ - shift, radius2_);
    std::uint32_t near = 0;
    for (int row = 0; row < row_count_; ++row) {
      const Vec3f p = search_.row_anchor[first_row_ + row].position - shift;
      near |= near_boxes(group, p, p, radius2_);
    }
    return near;
  }

  [[nodiscard]] GPUCOORD_INLINE TileMask tile_mask(int cluster, const Vec3f &shift) const
  {
    const int first = cluster * cluster_size;
    const int count = lesser(cluster_size, search_.column_count - first);
    TileMask mask = 0;
    for (int row = 0; row < cluster_size; row += float_lanes) {
      const Vec3<Floats> rows =
          Vec3<Floats>{Lanes<Floats>::load(&row_[0][row]), Lanes<Floats>::load(&row_[1][row]),
                       Lanes<Floats>::load(&row_[2][row])} -
          as<Floats>(shift);
#pragma GCC unroll 8
      for (int c = 0; c < cluster_size; ++c) {
        const Vec3f &p = search_.column_anchor[first + lesser(c, count - 1)].position;
        const TileMask near =
            Lanes<Floats>::below(norm2(rows - as<Floats>(p)), splat<Floats>(radius2_));
        mask |= near << (c * cluster_size + row);
      }
    }
    mask &= ~TileMask{0} >> (cluster_size - count) * cluster_size;
    if (search_.row_label == nullptr) return first == first_row_ ? mask & ~diagonal : mask;
    return mask != 0 ? mask & ~same_labels(first, count) : 0;
  }

  [[nodiscard]] GPUCOORD_INLINE TileMask same_labels(int first, int count) const
  {
    TileMask same = 0;
    for (int row = 0; row < row_count_; row += double_lanes) {
      Doubles labels{};
      for (int lane = 0; lane < double_lanes; ++lane)
        labels[lane] = search_.row_label[first_row_ + lesser(row + lane, row_count_ - 1)];
      for (int c = 0; c < count; ++c) {
        const Doubles apart = labels - search_.column_label[first + c];
        const TileMask equal = Lanes<Doubles>::below(apart * apart, splat<Doubles>(0.01));
        same |= equal << (c * cluster_size + row);
      }
    }
    return same;
  }

  static constexpr TileMask diagonal = 0x8040201008040201U;

  const TileSearch &search_;
  float radius2_;
  int first_row_;
  int row_count_;
  Vec3f lo_, hi_;
  float row_[3][cluster_size]{};
};

static void search_clusters(const TileSearch &search, int begin, int end, SearchCount &count)
{
  Vec3f shift[image_count];
  std::uint32_t images = 0;
  for (int image = 0; image < image_count; ++image) {
    shift[image] = as<float>(image_shift(search.lattice, image));
    if (image_exists(search.lattice, image)) images |= 1U << image;
  }

  // A cluster's tiles wait here until their number is known. With more, it is searched twice.
  constexpr int waiting_room = 1024;
  TileColumn column[waiting_room];
  TileMask mask[waiting_room];
  const Tiles &tiles = search.tiles;
  unsigned long long pairs = 0;
  for (int k = begin; k < end; ++k) {
    const int cluster = k * search.cluster_stride;
    const ClusterSearch rows(search, cluster);
    const SearchCount found = rows.find(shift, images, column, mask, waiting_room);
    const auto size = static_cast<int>(found.tiles);
    const auto first =
        static_cast<std::int64_t>(__atomic_fetch_add(&count.tiles, size, __ATOMIC_RELAXED));
    pairs += found.pairs;
    tiles.range[cluster] = {first, size, 1};
    if (size == 0 || first + size > tiles.capacity) continue;
    if (size > waiting_room) {
      rows.find(shift, images, tiles.column + first, tiles.mask + first, size);
    } else {
      __builtin_memcpy(tiles.column + first, column, size * sizeof(TileColumn));
      __builtin_memcpy(tiles.mask + first, mask, size * sizeof(TileMask));
    }
  }
  __atomic_fetch_add(&count.pairs, pairs, __ATOMIC_RELAXED);
}

} // namespace gpucoord
