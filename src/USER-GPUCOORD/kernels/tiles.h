// The pair list. Sites are ordered into clusters of 8, and a tile is the 8 x 8 pairs of a row
// cluster with one periodic image of a column cluster. Only tiles with a pair in range are stored.
//
// The clusters and their masks follow Pall and Hess, Comput. Phys. Commun. 184, 2641 (2013). The
// outer list that is pruned to an inner one follows Pall et al., J. Chem. Phys. 153, 134110 (2020).
#pragma once

#include "core/box.h"
#include "core/pair_term.h"
#include "core/site.h"
#include "device/kernel.h"

#include <cstdint>

namespace gpucoord {

constexpr int cluster_size = 8; // A tile's pairs then fill a 64-bit mask.

// Bit 8 * column + row is set for a pair that was within the inner radius at the last pruning.
// Padding, self pairs and exclusions are clear.
using TileMask = std::uint64_t;

// Images are numbered in base 3, with the digits 0, 1, 2 for 0, +1, -1 lattice vectors.
constexpr int image_count = 27;

GPUCOORD_INLINE Vec3d image_shift(const Vec3d (&periods)[3], int image)
{
  Vec3d shift{};
  for (const Vec3d &vector : periods) {
    const int digit = image % 3;
    shift += vector * (digit == 2 ? -1 : digit);
    image /= 3;
  }
  return shift;
}

GPUCOORD_INLINE Vec3d image_shift(const Lattice &lattice, int image)
{
  return image_shift(lattice.vector, image);
}

// For a loop that looks them up.
struct ImageShifts {
  Vec3d of[image_count];

  GPUCOORD_HOST_INLINE explicit ImageShifts(const Lattice &lattice)
  {
    for (int image = 0; image < image_count; ++image) of[image] = image_shift(lattice, image);
  }

  GPUCOORD_INLINE const Vec3d &operator[](int image) const { return of[image]; }
};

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

constexpr TileMask first_row_of_tile = 0x0101010101010101U;

GPUCOORD_INLINE unsigned trailing_zeros(TileMask bits)
{
#ifdef __CUDA_ARCH__
  return __ffsll(static_cast<long long>(bits)) - 1;
#else
  return __builtin_ctzll(bits);
#endif
}

// One bit of a mask, in a row or a queue: a slot, and then an image.
struct ListedNeighbor {
  static constexpr unsigned image_bits = 5;
  static constexpr int nearest_image = (1 << image_bits) - 1; // For one that no tile lists.
  static constexpr int padding = nearest_image - 1;           // For none at all.
  static_assert(max_sites <= 1U << (32 - image_bits));

  unsigned bits;

  static GPUCOORD_INLINE ListedNeighbor of(int slot, int image)
  {
    return {static_cast<unsigned>(slot) << image_bits | static_cast<unsigned>(image)};
  }

  [[nodiscard]] GPUCOORD_INLINE ListedNeighbor after(unsigned slots) const
  {
    return {bits + (slots << image_bits)};
  }

  [[nodiscard]] GPUCOORD_INLINE int slot() const { return static_cast<int>(bits >> image_bits); }
  [[nodiscard]] GPUCOORD_INLINE int image() const { return static_cast<int>(bits) & nearest_image; }
};

// The tiles of one row cluster. The outer list is all of them; pruning moves those that have a pair
// to the front, and they are the inner list.
struct alignas(16) TileRange {
  std::int64_t first;
  int outer_count;
  unsigned count : 30;
  unsigned has_images : 1; // Whether any of the inner list is of an image other than 0.
  unsigned needs_halo : 1; // Whether any of the outer list has another rank's site as a column.

  static GPUCOORD_INLINE TileRange searched(std::int64_t start, int tiles)
  {
    return {start, tiles, 0, 0, 0};
  }
  [[nodiscard]] GPUCOORD_INLINE TileRange pruned(int tiles, bool with_images) const
  {
    return {first, outer_count, static_cast<unsigned>(tiles), with_images ? 1U : 0U, needs_halo};
  }
};

// A sweep can be made in two: first the clusters that need no other rank's site, while the halos
// travel, and then the rest.
enum class Portion : std::uint8_t { interior = 1, boundary = 2, whole = 3 };

GPUCOORD_INLINE bool includes(Portion portion, bool needs_halo)
{
  return (static_cast<unsigned>(portion) >> (needs_halo ? 1U : 0U) & 1U) != 0;
}

struct Tiles {
  TileRange *range;
  TileColumn *column;
  TileMask *mask;
  std::int64_t capacity;
};

// The tiles between two site sets, which are given by their numbers.
struct TileListView {
  int rows;
  int columns;
  int row_count;
  double radius; // The outer one for a search, and the inner one for pruning.
  Tiles tiles;
};

struct TileSearch {
  static constexpr Kernel kernel{"search", Role::loop};

  TileListView list;         // Tiles past the capacity are counted but not stored.
  int cluster_stride;        // Above 1, only a sample of the row clusters is searched.
  unsigned long long *found; // Hands out storage.
};

struct TilePruning {
  static constexpr Kernel kernel{"pruning", Role::loop};

  TileListView list;
  bool compares_keys;        // Else rows are the columns, and only self pairs are left out.
  unsigned long long *pairs; // Counts the listed ones, unless it is null.
};

// Pruning is in float, relative to a cluster's first row. This covers the rounding for rows up to
// `extent` from that one.
GPUCOORD_INLINE float padded_radius2(double radius, float extent)
{
  const auto bare = static_cast<float>(radius);
  return bare * bare + 2e-6F * (extent + bare) * (extent + bare);
}

} // namespace gpucoord
