// The pair list. Sites are ordered into clusters of 8, and a tile is the 8 x 8 pairs of a row
// cluster with one periodic image of a column cluster. Only tiles with a pair in range are stored.
#pragma once

#include "core/sweep.h"

#include <cstdint>

namespace gpucoord {

constexpr int cluster_size = 8;

// Bit 8 * column + row is set for a pair that was within the list radius at the last build.
// Padding, self pairs and exclusions are clear.
using TileMask = std::uint64_t;

// Images are numbered in base 3, with the digits 0, 1, 2 for 0, +1, -1 lattice vectors.
constexpr int image_count = 27;

GPUCOORD_INLINE Vec3d image_shift(const Lattice &lattice, int image)
{
  Vec3d shift{};
  for (const Vec3d &vector : lattice.vector) {
    const int digit = image % 3;
    shift += vector * (digit == 2 ? -1 : digit);
    image /= 3;
  }
  return shift;
}

// Open directions have no images.
GPUCOORD_INLINE bool image_exists(const Lattice &lattice, int image)
{
  for (const Vec3d &vector : lattice.vector) {
    if (image % 3 != 0 && norm2(vector) == 0) return false;
    image /= 3;
  }
  return true;
}

// A tile's column cluster, with the image in the low byte.
struct TileColumn {
  std::uint32_t bits;

  static GPUCOORD_INLINE TileColumn of(int cluster, int image)
  {
    return {static_cast<std::uint32_t>(cluster) << 8U | static_cast<std::uint32_t>(image)};
  }
  [[nodiscard]] GPUCOORD_INLINE int first_site() const
  {
    return static_cast<int>(bits >> 8U) * cluster_size;
  }
  [[nodiscard]] GPUCOORD_INLINE int image() const { return static_cast<int>(bits & 0xFFU); }
};

constexpr int max_sites = cluster_size << 24;

// The tiles of one row cluster.
struct alignas(16) TileRange {
  std::int64_t first;
  int count;
  int has_images; // Whether any may be of an image other than 0.
};

struct Tiles {
  TileRange *range;
  TileColumn *column;
  TileMask *mask;
  std::int64_t capacity;
};

// Where a site was at the last build, wrapped into the box.
struct alignas(16) Anchor {
  Vec3f position;
  float padding = 0; // Written, so that the whole can be read at once.
};

// Bounding boxes of the clusters (level 0), of each 32 of those, and so on up to one root. The
// search walks this tree, so its memory and time don't depend on how much of the box is empty.
constexpr int tree_fanout = 32;
constexpr int max_tree_levels = 7;

struct alignas(64) BoxGroup {
  float lo[3][tree_fanout];
  float hi[3][tree_fanout];
};

struct BoxTree {
  const BoxGroup *group;
  int root_level;
  int first_group[max_tree_levels];
};

struct TileSearch {
  int row_count;
  int column_count;
  const Anchor *row_anchor;
  const Anchor *column_anchor;
  const Label *row_label; // Null if rows are the columns and only self pairs are left out.
  const Label *column_label;
  BoxTree tree;
  Lattice lattice;
  float radius;
  int cluster_stride; // Above 1, only a sample of the row clusters is searched.
  Tiles tiles;        // Tiles past the capacity are counted but not stored.

  // The bounding box of a cluster that is this wide holds mostly strangers, so the search tests its
  // sites one by one.
  [[nodiscard]] GPUCOORD_INLINE bool is_scattered(const Vec3f &size) const
  {
    return norm2(size) > 16 * radius * radius;
  }
};

struct SearchCount {
  unsigned long long tiles;
  unsigned long long pairs;
};

// Lets a sweep that was started ahead of the list's check give up if the check has failed.
struct DriftCheck {
  const double *drift2 = nullptr; // Null if the list is known to hold.
  double allowed2 = 0;

  [[nodiscard]] GPUCOORD_INLINE bool failed() const
  {
    return drift2 != nullptr && *drift2 >= allowed2;
  }
};

struct TileSweep {
  Pass pass;
  Switch function;
  Lattice lattice;
  double grid_step; // Of the grid sites; zero for double precision.
  Sites rows;
  Sites columns;
  Tiles tiles;
  double *output; // output_width(pass) numbers a row, or null.
  DriftCheck check{};
};

} // namespace gpucoord
