// The columns that a row's tiles list with it.
//
// A row has few pairs in any one tile, and neighbouring threads would seldom have theirs in the
// same one. So a thread gathers its bits of many tiles in a few registers, and goes through those.
#pragma once

#include "device/kokkos/launch.h"
#include "kernels/tiles.h"

namespace gpucoord::kokkos {

class ListedColumns {
public:
  static constexpr int tiles_in_word = 4;
  static constexpr int words = 8;
  static constexpr int most_tiles = words * tiles_in_word;

  struct Column {
    int slot;
    int image;
  };

  // Of the `count` tiles from `first` on, it takes one in every `stride`, up to `most_tiles`.
  GPUCOORD_INLINE ListedColumns(const Tiles &tiles, std::int64_t first, int count, int stride,
                                int row)
      : tile_(tiles.column + first), stride_(stride)
  {
    const TileMask *mask = tiles.mask + first;
    GPUCOORD_UNROLL
    for (int w = 0; w < words; ++w) {
      if (w * tiles_in_word * stride >= count) break;
      GPUCOORD_UNROLL
      for (int t = 0; t < tiles_in_word; ++t) {
        const int k = (w * tiles_in_word + t) * stride;
        bits_[w] |= of_row(k < count ? mask[k] : 0, row % cluster_size) << t;
      }
      left_ += Kokkos::Experimental::popcount_builtin(bits_[w]);
    }
  }

  [[nodiscard]] GPUCOORD_INLINE bool is_empty() const { return left_ == 0; }

  GPUCOORD_INLINE Column take()
  {
    GPUCOORD_ROLLED
    for (; bits_[0] == 0; tile_ += std::ptrdiff_t{tiles_in_word} * stride_) {
      GPUCOORD_UNROLL
      for (int w = 1; w < words; ++w) bits_[w - 1] = bits_[w];
    }
    const unsigned bit = 31 - Kokkos::Experimental::countl_zero_builtin(bits_[0]);
    bits_[0] ^= 1U << bit;
    --left_;
    const int place = static_cast<int>(bit % tiles_in_word) * stride_;
    const TileColumn tile = tile_[place];
    return {tile.first_site() + static_cast<int>(bit / 8 + (bit & 4U)), tile.image()};
  }

private:
  // Every fourth bit stands for a column: 0, 4, 1, 5, 2, 6, 3 and 7. A word has four tiles' bits
  // side by side.
  static GPUCOORD_INLINE std::uint32_t of_row(TileMask mask, unsigned row)
  {
    const auto in_half = [&](TileMask half) {
      return static_cast<std::uint32_t>(half) >> row & 0x01010101U;
    };
    return in_half(mask) | in_half(mask >> 32U) << 4U;
  }

  const TileColumn *tile_; // The first of the first word.
  int stride_;
  std::uint32_t bits_[words]{};
  int left_ = 0;
};

} // namespace gpucoord::kokkos
