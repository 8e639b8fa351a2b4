// The last stage of a build: the stored tiles from one group's rows to another's columns.
#pragma once

#include "core/failure.h"
#include "core/tiles.h"
#include "engine/buffer.h"

namespace gpucoord {

template <class Backend> class TileList {
public:
  explicit TileList(Backend &backend)
      : backend_(backend), range_(backend), column_(backend), mask_(backend)
  {
  }

  [[nodiscard]] Tiles tiles() const
  {
    const auto capacity = static_cast<std::int64_t>(lesser(column_.capacity(), mask_.capacity()));
    return {range_.data(), column_.data(), mask_.data(), capacity};
  }

  [[nodiscard]] std::size_t bytes() const { return tiles().capacity * tile_bytes; }

  // Returns the number of listed pairs.
  double build(TileSearch search)
  {
    const int clusters = ceil_div(search.row_count, cluster_size);
    if (clusters == 0) return 0;
    range_.reserve(clusters);
    if (tiles().capacity == 0) {
      // A sample sizes the first list, so that a hopeless request is refused without a full search.
      constexpr int sample_size = 64;
      search.cluster_stride = ceil_div(clusters, sample_size);
      search.tiles = tiles();
      reserve(backend_.search(search).tiles * search.cluster_stride);
    }
    search.cluster_stride = 1;
    while (true) {
      search.tiles = tiles();
      const SearchCount found = backend_.search(search);
      if (static_cast<std::int64_t>(found.tiles) <= search.tiles.capacity)
        return static_cast<double>(found.pairs);
      reserve(found.tiles);
    }
  }

private:
  static constexpr std::size_t tile_bytes = sizeof(TileMask) + sizeof(TileColumn);

  void reserve(std::size_t count)
  {
    try {
      column_.release();
      mask_.reserve(count + 1);
      column_.reserve(count + 1);
    } catch (const Failure &failure) {
      mask_.release();
      const double bytes = static_cast<double>(count) * tile_bytes;
      throw Failure("the pair list needs " + format_bytes(bytes) + " (" + failure.what() +
                    "): shorten the cutoff or use more ranks");
    }
  }

  Backend &backend_;
  Buffer<TileRange, Backend> range_;
  Buffer<TileColumn, Backend> column_;
  Buffer<TileMask, Backend> mask_;
};

} // namespace gpucoord
