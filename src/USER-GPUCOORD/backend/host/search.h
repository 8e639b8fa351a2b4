// The outer list, on the host.
#pragma once

#include "backend/host/simd.h"
#include "backend/host/team.h"
#include "colvar/step.h"
#include "neighbor/tile_search.h"

namespace gpucoord {
namespace { // Each instruction set needs its own copy.

class SearchRows {
public:
  SearchRows(const Vec3d *first, int count)
  {
    for (int row = 0; row < cluster_size; ++row)
      for (int axis = 0; axis < 3; ++axis)
        position_[axis][row] = first[lesser(row, count - 1)][axis];
  }

  [[nodiscard]] unsigned near(const Vec3d &point, double radius2) const
  {
    using L = Lanes<Doubles>;
    unsigned bits = 0;
    for (int row = 0; row < cluster_size; row += double_lanes) {
      const Vec3<Doubles> rows{L::load(&position_[0][row]), L::load(&position_[1][row]),
                               L::load(&position_[2][row])};
      bits |= L::below(norm2(rows - as<Doubles>(point)), splat<Doubles>(radius2)) << row;
    }
    return bits;
  }

private:
  double position_[3][cluster_size]{};
};

inline void search_clusters(const Step &step, const TileSearch &search, int begin, int end)
{
  // A cluster's tiles wait here until their number is known. With more, it is searched twice.
  constexpr int waiting_room = 2048;
  TileColumn column[waiting_room];
  const Tiles &tiles = search.list.tiles;
  const SoloTeam team;
  for (int k = begin; k < end; ++k) {
    const int cluster = k * search.cluster_stride;
    const ClusterSearch<SearchRows, SoloTeam> rows(step, search.list, cluster, team);
    const int size = rows.find(column, waiting_room);
    const auto first = static_cast<std::int64_t>(atomic_add(search.found, Word(size)));
    tiles.range[cluster] = {first, size, 0, 0};
    if (size == 0 || first + size > tiles.capacity) continue;
    if (size > waiting_room)
      rows.find(tiles.column + first, size);
    else
      __builtin_memcpy(tiles.column + first, column, size * sizeof(TileColumn));
  }
}

} // namespace
} // namespace gpucoord
