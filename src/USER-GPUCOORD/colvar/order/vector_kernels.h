// The stages that work on each site's vector.
#pragma once

#include "colvar/order/site_numbers.h"
#include "colvar/walk.h"

namespace gpucoord {

template <> struct Kernel<Stage::normalise_vectors> : Unfused {
  static GPUCOORD_INLINE void run(const SiteTables &tables, const Launch &launch, int slot)
  {
    const auto &map = *static_cast<const Mapping *>(launch.from);
    if (!is_own_slot(tables, map.set, slot)) return;
    const std::ptrdiff_t count = launch.count;
    const std::ptrdiff_t end = count * map.source.width;
    const Numbers given = map.source.vector;
    const Numbers unit = map.made.vector;
    double length2 = 0;
    for (std::ptrdiff_t k = slot; k < end; k += count) length2 += given.data[k] * given.data[k];
    const double factor = length2 > least_length * least_length ? 1 / std::sqrt(length2) : 0;
    if (launch.argument == 0) {
      for (std::ptrdiff_t k = slot; k < end; k += count) unit.data[k] = given.data[k] * factor;
      return;
    }
    double along = 0;
    for (std::ptrdiff_t k = slot; k < end; k += count) along += unit.data[k] * unit.slope[k];
    for (std::ptrdiff_t k = slot; k < end; k += count)
      given.slope[k] += (unit.slope[k] - along * unit.data[k]) * factor;
  }
};

struct AlignmentView : Mapping {
  PartialSums sums; // Of the weighted vectors, and then of the weights.
  const double *total;
};

template <> struct Kernel<Stage::sum_vectors> : ByTeam, Unfused {
  template <class Team>
  static GPUCOORD_INLINE void run(const SiteTables &tables, const Launch &launch, int task,
                                  const Team &team)
  {
    const auto &map = *static_cast<const AlignmentView *>(launch.from);
    const int count = tables.set[map.set].count;
    const SlotRange slots = slice_of(count, task, launch.count);
    for (int k = 0; k <= map.source.width; ++k) {
      const Numbers column{k < map.source.width ? map.source.vector.data + std::ptrdiff_t{k} * count
                                                : nullptr};
      double sum = 0;
      for (int slot = slots.begin + team.lane; slot < slots.end; slot += Team::size)
        if (is_own_slot(tables, map.set, slot)) sum += map.source.presence(slot) * column[slot];
      map.sums.put(k, task, team, sum);
    }
  }
};

template <> struct Kernel<Stage::align_vectors> : Unfused {
  static GPUCOORD_INLINE void run(const SiteTables &tables, const Launch &launch, int slot)
  {
    const auto &map = *static_cast<const AlignmentView *>(launch.from);
    if (!is_own_slot(tables, map.set, slot)) return;
    const int width = map.source.width;
    double length2 = 0;
    for (int k = 0; k < width; ++k) length2 += map.total[k] * map.total[k];
    const double length = std::sqrt(length2);
    const double factor = length > least_length * map.total[width] ? 1 / length : 0;
    double along = 0;
    for (int k = 0; k < width; ++k) {
      const std::ptrdiff_t at = std::ptrdiff_t{k} * launch.count + slot;
      along += map.total[k] * map.source.vector.data[at];
      if (launch.argument != 0)
        map.source.vector.slope[at] += map.made.value.slope[slot] * map.total[k] * factor;
    }
    if (launch.argument == 0) map.made.value.data[slot] = along * factor;
  }
};

} // namespace gpucoord
