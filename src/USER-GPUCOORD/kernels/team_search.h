// The outer list on any GPU: a team takes a row cluster. Its threads look up the cells of the
// stencil, and note each of their clusters once. A thread for each column then tests those
// candidates.
//
// A team has its `lane`, its `size` and a barrier(). The threads note tiles in any order, so these
// are sorted at the end. Where a cluster's tiles land varies from run to run. What they are, and
// their order, doesn't.
#pragma once

#include "kernels/near_rows.h"
#include "kernels/tile_search.h"

namespace gpucoord {

// What a team shares.
struct alignas(16) SearchMemory {
  // Enough for water at a cutoff of 12. With more, a cluster is searched in parts, and twice.
  static constexpr int most_candidates = 768;
  static constexpr unsigned table_bits = 10; // Leaves room for one more from each thread.
  static constexpr int table_size = 1 << table_bits;

  unsigned table[table_size]; // A hash set of the candidates, and then the tiles among them.
  TileColumn candidate[most_candidates];
  std::uint8_t is_near[most_candidates];
  Vec3d offset[image_count]; // Of each image, less the first row's position.
  Vec3d place[cluster_size]; // Of the rows in the grid.
  Vec3f row[cluster_size];
  int candidates;
  int tiles;
  std::int64_t first_tile;
};

template <class Team> class TeamSearch {
public:
  GPUCOORD_INLINE TeamSearch(const SiteTables &tables, const TileSearch &search, int cluster,
                             const Team &team, SearchMemory &memory)
      : search_(search), columns_(tables.set[search.list.columns]), team_(team), memory_(memory),
        cluster_(cluster), own_(own_rows(tables, tables.set[search.list.rows], cluster))
  {
    if (own_ == 0) return;
    const Vec3d *rows =
        tables.set[search.list.rows].reference + std::ptrdiff_t{cluster} * cluster_size;
    const unsigned first = trailing_zeros(own_);
    for (int row = team.lane; row < cluster_size; row += team.size) {
      const Vec3d position = rows[(own_ >> row & 1U) != 0 ? row : first];
      memory.place[row] = columns_.grid.fractional(position);
      memory.row[row] = as<float>(position - rows[first]);
    }
    for (int image = team.lane; image < image_count; image += team.size)
      memory.offset[image] = image_shift(tables.motion.lattice, image) - rows[first];
  }

  GPUCOORD_INLINE void run() const
  {
    Part part;
    int total = 0;
    std::int64_t next = -1; // Until the tiles have been counted.
    GPUCOORD_ROLLED
    while (part.number < part.count) {
      if (!note_candidates(part)) {
        part = {0, 2 * part.count};
        total = 0;
        continue;
      }
      const int found = keep_near();
      ++part.number;
      if (next < 0) {
        total += found;
        if (part.number < part.count) continue;
        next = claim(total);
        if (next + total > search_.list.tiles.capacity) return;
        if (part.count > 1) {
          part.number = 0;
          continue;
        }
      }
      store_in_order(found, search_.list.tiles.column + next);
      next += found;
    }
  }

private:
  // The column clusters that leave this remainder. The count is a power of two.
  struct Part {
    int number = 0;
    int count = 1;
  };

  // False if they are too many.
  [[nodiscard]] GPUCOORD_INLINE bool note_candidates(const Part &part) const
  {
    team_.barrier();
    for (int k = team_.lane; k < SearchMemory::table_size; k += team_.size) memory_.table[k] = 0;
    if (team_.lane == 0) memory_.candidates = memory_.tiles = 0;
    team_.barrier();
    for_each_stencil(columns_.grid, memory_.place, own_, search_.list.radius,
                     [&](unsigned /*rows*/, const Stencil &cells) {
                       const auto size = static_cast<int>(cells.size());
                       GPUCOORD_ROLLED
                       for (int k = team_.lane; k - team_.lane < size; k += team_.size) {
                         team_.barrier(); // Else the threads drift apart, and look their cells up
                                          // one after the other.
                         const StencilCell cell = k < size ? cells[k] : StencilCell{};
                         const int first = cell.slots.begin / cluster_size;
                         const int end = cell.slots.begin < cell.slots.end
                                             ? ceil_div(cell.slots.end, cluster_size)
                                             : 0;
                         for (int column = first + ((part.number - first) & (part.count - 1));
                              column < end && !is_full(); column += part.count)
                           note(TileColumn::of(column, cell.image));
                       }
                     });
    team_.barrier();
    return !is_full();
  }

  [[nodiscard]] GPUCOORD_INLINE bool is_full() const
  {
    return atomic_load(&memory_.candidates) > SearchMemory::most_candidates;
  }

  GPUCOORD_INLINE void note(TileColumn tile) const
  {
    const unsigned key = tile.bits + 1;
    // Fibonacci hashing.
    unsigned entry = key * 0x9E3779B9U >> (32 - SearchMemory::table_bits);
    for (unsigned old = 0; (old = atomic_claim(&memory_.table[entry], key)) != 0;
         entry = (entry + 1) % SearchMemory::table_size)
      if (old == key) return;
    const int place = atomic_add(&memory_.candidates, 1);
    if (place >= SearchMemory::most_candidates) return;
    memory_.candidate[place] = tile;
    memory_.is_near[place] = 0;
  }

  // Leaves the tiles in the table, and returns their number.
  [[nodiscard]] GPUCOORD_INLINE int keep_near() const
  {
    const auto candidates = static_cast<unsigned>(memory_.candidates);
    if (candidates == 0) return 0;
    const NearRows rows(search_.list.radius,
                        [&](int row) GPUCOORD_LAMBDA { return memory_.row[row]; });
    const Vec3d *reference = columns_.reference;
    const int last = columns_.count - 1;
    GPUCOORD_UNROLL_TWICE
    for (unsigned k = team_.lane; k < candidates * cluster_size; k += team_.size) {
      const TileColumn tile = memory_.candidate[k / cluster_size];
      const int slot = lesser(tile.first_site() + static_cast<int>(k % cluster_size), last);
      if (rows.any_is_near(as<float>(reference[slot] + memory_.offset[tile.image()])))
        atomic_store(&memory_.is_near[k / cluster_size], std::uint8_t{1});
    }
    team_.barrier();
    for (unsigned k = team_.lane; k < candidates; k += team_.size)
      if (memory_.is_near[k] != 0)
        memory_.table[atomic_add(&memory_.tiles, 1)] = memory_.candidate[k].bits;
    team_.barrier();
    return memory_.tiles;
  }

  [[nodiscard]] GPUCOORD_INLINE std::int64_t claim(int tiles) const
  {
    if (team_.lane == 0) {
      memory_.first_tile =
          static_cast<std::int64_t>(atomic_add(search_.found, static_cast<Word>(tiles)));
      search_.list.tiles.range[cluster_] = TileRange::searched(memory_.first_tile, tiles);
    }
    team_.barrier();
    return memory_.first_tile;
  }

  GPUCOORD_INLINE void store_in_order(int tiles, TileColumn *to) const
  {
    for (int k = team_.lane; k < tiles; k += team_.size) {
      const unsigned own = memory_.table[k];
      int rank = 0;
      for (int other = 0; other < tiles; ++other) rank += memory_.table[other] < own ? 1 : 0;
      to[rank] = {own};
    }
  }

  const TileSearch &search_;
  const SetView &columns_;
  const Team &team_;
  SearchMemory &memory_;
  int cluster_;
  unsigned own_;
};

} // namespace gpucoord
