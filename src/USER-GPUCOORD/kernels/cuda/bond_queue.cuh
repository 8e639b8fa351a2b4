// A thread's neighbours, in shared memory. Finding them takes few instructions but differs from
// thread to thread, so it is kept apart from their evaluation, which a warp can then do in step.
#pragma once

#include "kernels/neighbor_cursor.h"

#include <cuda/std/optional>
#include <cuda_pipeline_primitives.h>

namespace gpucoord {

constexpr int bond_threads = 64; // Small blocks spread a few thousand rows over the whole GPU.

struct BondQueues {
  static constexpr int room = 36; // Holds a first shell with its skin, and eight blocks still fit.
  static constexpr int at_once = 4; // Of the sites that are read to test their distance.

  ListedNeighbor entry[room][bond_threads];
  int surplus[bond_threads];
  Vec3d shift[image_count];
};

// Unless it is `only_tiles`, it can also go through the cells.
template <bool only_tiles> class BondQueue {
public:
  using Cursor = cuda::std::optional<NeighborCursor>;

  // A row that isn't `wanted` has no neighbour. Its `sharers` take turns at the tiles, and the one
  // in the first `place` goes through the cells.
  __device__ BondQueue(const SiteTables &tables, const Neighbors &neighbors, BondQueues &queues,
                       int row, bool wanted, int place, int sharers)
      : tables_(tables), neighbors_(neighbors), queues_(queues),
        columns_(tables.set[neighbors.columns].site),
        position_(tables.set[neighbors.rows].site[row].position), row_(row),
        on_tiles_(only_tiles || neighbors.are_on_tiles(tables)),
        left_(wanted && place == 0 ? 1 : 0), sharers_(sharers)
  {
    if (!wanted || !on_tiles_) return;
    const TileRange range = neighbors.tiles.range[row / cluster_size];
    tile_ = range.first + place;
    left_ = static_cast<int>(range.count) - place;
    // The rows of a cluster ask for a sector each.
    for (int k = 4 * (row % cluster_size); k < left_; k += 4 * cluster_size) {
      asm volatile("prefetch.global.L1 [%0];" : : "l"(neighbors.tiles.mask + tile_ + k));
      asm volatile("prefetch.global.L1 [%0];" : : "l"(neighbors.tiles.column + tile_ + k));
    }
  }

  [[nodiscard]] __device__ bool has_more() const { return left_ > 0; }

  // Replaces the queue with the next neighbours, and returns their number.
  __device__ int fill(Cursor &cursor, bool each_pair_once)
  {
    if (on_tiles_) return keep_near(list_pairs(each_pair_once));
    if (left_ == 0) return 0;
    const int length = list_by_cells(tables_, neighbors_, row_, cursor, queues_);
    if (length < BondQueues::room) left_ = 0;
    return length;
  }

  // A thread with less than its share of `all` takes the last neighbours of those with more.
  // Returns that share.
  __device__ int even_out(int length, int all, int place) const
  {
    const auto share_of = [&](int other) {
      return (all - other + sharers_ - 1) >> trailing_zeros(sharers_);
    };
    const int first_thread = static_cast<int>(threadIdx.x) - place;
    const int share = share_of(place);
    queues_.surplus[threadIdx.x] = length - share;
    __syncwarp();
    int taken = 0; // By the threads before this one.
    for (int other = 0; other < place; ++other)
      taken -= lesser(queues_.surplus[first_thread + other], 0);
    for (int other = 0; length < share; ++other) {
      const int surplus = greater(queues_.surplus[first_thread + other], 0);
      for (int k = taken; k < surplus && length < share; ++k)
        entry(length++) = queues_.entry[share_of(other) + k][first_thread + other];
      taken = greater(taken - surplus, 0);
    }
    return share;
  }

  // Adds the queue to those that are `noted` already.
  __device__ void note(const KeptBonds &kept, int thread, int length, int &noted) const
  {
    if (noted + length <= KeptBonds::room)
      for (int k = 0; k < length; ++k) kept.at(thread, noted + k) = entry(k);
    noted += length;
  }

  // In place of fill(). All are on their way together.
  __device__ void take(const KeptBonds &kept, int thread, int length) const
  {
    static_assert(KeptBonds::room <= BondQueues::room);
    for (int k = 0; k < length; ++k)
      __pipeline_memcpy_async(&entry(k), &kept.at(thread, k), sizeof(ListedNeighbor));
    __pipeline_commit();
    __pipeline_wait_prior(0);
  }

  [[nodiscard]] __device__ int slot(int k) const { return entry(k).slot(); }

  [[nodiscard]] __device__ Vec3d separation(int k) const
  {
    return image_of(columns_[slot(k)].position - position_, entry(k).image());
  }

private:
  [[nodiscard]] __device__ ListedNeighbor &entry(int k) const
  {
    return queues_.entry[k][threadIdx.x];
  }

  [[nodiscard]] __device__ Vec3d image_of(const Vec3d &d, int image) const
  {
    if (image == 0) return d;
    return !only_tiles && image == ListedNeighbor::nearest_image ? nearest(tables_, d)
                                                                 : d + queues_.shift[image];
  }

  static __device__ __noinline__ Vec3d nearest(const SiteTables &tables, Vec3d d)
  {
    return tables.nearest(d);
  }

  static __device__ __noinline__ int list_by_cells(const SiteTables &tables,
                                                   const Neighbors &neighbors, int row,
                                                   Cursor &cursor, BondQueues &queues)
  {
    if (!cursor) cursor.emplace(tables, neighbors, row);
    int length = 0;
    for (; length < BondQueues::room && cursor->advance(tables, neighbors); ++length)
      queues.entry[length][threadIdx.x] =
          ListedNeighbor::of(cursor->slot, ListedNeighbor::nearest_image);
    return length;
  }

  __device__ int list_pairs(bool each_pair_once)
  {
    int length = 0;
    for (; left_ > 0 && length + cluster_size <= BondQueues::room;
         left_ -= sharers_, tile_ += sharers_) {
      TileMask mask = neighbors_.tiles.mask[tile_] >> row_ % cluster_size;
      const TileColumn tile = neighbors_.tiles.column[tile_];
      constexpr TileMask even_columns = 0x00FF00FF00FF00FFU;
      if (each_pair_once && tile.first_site() / cluster_size != row_ / cluster_size)
        mask &= takes_pair(row_, tile.first_site()) ? even_columns : ~even_columns;
      const auto first = ListedNeighbor::of(tile.first_site(), tile.image());
#pragma unroll
      for (unsigned column = 0; column < cluster_size; ++column) {
        entry(length) = first.after(column);
        length += static_cast<int>(mask >> column * cluster_size & 1U);
      }
    }
    return length;
  }

  __device__ int keep_near(int length) const
  {
    const double cutoff2 = loose_square(neighbors_.cutoff);
    int kept = 0;
    for (int first = 0; first < length; first += BondQueues::at_once) {
      ListedNeighbor listed[BondQueues::at_once];
      Vec3d position[BondQueues::at_once];
#pragma unroll
      for (int k = 0; k < BondQueues::at_once; ++k) {
        listed[k] = entry(lesser(first + k, length - 1));
        position[k] = columns_[listed[k].slot()].position;
      }
#pragma unroll
      for (int k = 0; k < BondQueues::at_once; ++k) {
        Vec3d d = position[k] - position_;
        if (listed[k].image() != 0) d += queues_.shift[listed[k].image()];
        if (first + k < length && norm2(d) < cutoff2) entry(kept++) = listed[k];
      }
    }
    return kept;
  }

  const SiteTables &tables_;
  const Neighbors &neighbors_;
  BondQueues &queues_;
  const Site *columns_;
  Vec3d position_;
  int row_;
  bool on_tiles_;
  int left_; // Tiles. Without them, 1 until the cells are done.
  int sharers_;
  std::int64_t tile_ = 0;
};

} // namespace gpucoord
