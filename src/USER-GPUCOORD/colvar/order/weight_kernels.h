// The stages that give sites their weights.
#pragma once

#include "colvar/order/site_numbers.h"
#include "colvar/walk.h"

namespace gpucoord {

// Of lessthan, morethan or between.
GPUCOORD_INLINE ValueAndSlope<double> smooth_count(const Reduction &bound, double n)
{
  const auto count_by = [&](const auto &kind) {
    return ValueAndSlope<double>{kind.by_weight(n, {}), kind.slope(n, {})};
  };
  if (bound.kind == Reduction::Kind::between) return count_by(Between{{}, bound.window});
  return count_by(Threshold{{}, bound.threshold, bound.kind == Reduction::Kind::morethan});
}

struct RegionView : Mapping {
  int origin; // A set.
  bool is_bounded[4];
  Reduction bound[4];
  bool outside;
  Vec3d *gradient;
  PartialSums sums; // The origin's gradient, and then the virial.

  [[nodiscard]] GPUCOORD_INLINE Vec3d offset(const SiteTables &tables, int slot) const
  {
    return tables.nearest(tables.bodies.position(tables.set[set].body[slot]) -
                          tables.bodies.position(tables.set[origin].member[0]));
  }

  [[nodiscard]] GPUCOORD_INLINE Projection<double> share(const Vec3d &offset) const
  {
    const double distance = norm(offset);
    Projection<double> inside{1, {}};
    GPUCOORD_ROLLED
    for (int k = 0; k < 4; ++k) {
      if (!is_bounded[k]) continue;
      const ValueAndSlope<double> count = smooth_count(bound[k], k < 3 ? offset[k] : distance);
      const Vec3d along = k < 3 ? unit_vector(k) : offset * (distance > 0 ? 1 / distance : 0);
      inside = {inside.value * count.value,
                inside.gradient * count.value + along * (inside.value * count.slope)};
    }
    return outside ? Projection<double>{1 - inside.value, inside.gradient * -1.0} : inside;
  }
};

template <> struct Kernel<Stage::weigh_by_region> : Unfused {
  static GPUCOORD_INLINE void run(const SiteTables &tables, const Launch &launch, int slot)
  {
    const auto &region = *static_cast<const RegionView *>(launch.from);
    if (!is_own_slot(tables, region.set, slot)) return;
    region.made.weight.data[slot] =
        region.source.weight[slot] * region.share(region.offset(tables, slot)).value;
  }
};

template <> struct Kernel<Stage::pull_region> : ByTeam, Unfused {
  template <class Team>
  static GPUCOORD_INLINE void run(const SiteTables &tables, const Launch &launch, int task,
                                  const Team &team)
  {
    const auto &region = *static_cast<const RegionView *>(launch.from);
    const SlotRange slots = slice_of(tables.set[region.set].count, task, launch.count);
    Vec3d reaction{};
    double virial[virial_size]{};
    for (int slot = slots.begin + team.lane; slot < slots.end; slot += Team::size) {
      const double slope = region.made.weight.slope[slot];
      if (slope == 0) continue;
      const Vec3d offset = region.offset(tables, slot);
      const Projection<double> share = region.share(offset);
      const Vec3d gradient = share.gradient * (slope * region.source.weight[slot]);
      region.source.weight.pull(slot, slope * share.value);
      region.gradient[slot] += gradient;
      reaction -= gradient;
      add_to_virial(offset, gradient, virial);
    }
    for (int axis = 0; axis < 3; ++axis) region.sums.put(axis, task, team, reaction[axis]);
    for (int k = 0; k < virial_size; ++k) region.sums.put(3 + k, task, team, virial[k]);
  }
};

struct FilterView : Mapping {
  Numbers judge;
  Reduction bound;
};

template <> struct Kernel<Stage::filter_sites> : Unfused {
  static GPUCOORD_INLINE void run(const SiteTables &tables, const Launch &launch, int slot)
  {
    const auto &filter = *static_cast<const FilterView *>(launch.from);
    if (!is_own_slot(tables, filter.set, slot)) return;
    const ValueAndSlope<double> count = smooth_count(filter.bound, filter.judge[slot]);
    const double weight = filter.source.weight[slot];
    if (launch.argument == 0) {
      // A threshold might hide a number that is undefined.
      filter.made.weight.data[slot] = weight * count.value + 0 * filter.judge[slot];
      return;
    }
    const double slope = filter.made.weight.slope[slot];
    filter.source.weight.pull(slot, slope * count.value);
    filter.judge.pull(slot, slope * weight * count.slope);
  }
};

struct PresenceView : Mapping {
  bool scales_values;
};

template <> struct Kernel<Stage::mark_presence> : Unfused {
  static GPUCOORD_INLINE void run(const SiteTables &tables, const Launch &launch, int slot)
  {
    const auto &map = *static_cast<const PresenceView *>(launch.from);
    if (!is_own_slot(tables, map.set, slot)) return;
    const double weight = map.source.presence(slot);
    if (launch.argument == 0) {
      map.made.weight.data[slot] = weight == 0 ? 0 : 1;
      if (map.scales_values) map.made.value.data[slot] = weight * map.source.value[slot];
    } else if (map.scales_values) {
      const double slope = map.made.value.slope[slot];
      map.source.value.pull(slot, slope * weight);
      map.source.weight.pull(slot, slope * map.source.value[slot]);
    }
  }
};

} // namespace gpucoord
