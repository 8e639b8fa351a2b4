// One side of the pairs, as a user describes it: any list of atoms, centres and fixed points.
#pragma once

#include "core/frame.h"

#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <tuple>
#include <vector>

namespace gpucoord {

// first, first + stride, ... with `count` IDs in all.
struct IdRange {
  std::int64_t first;
  std::int64_t stride;
  std::int64_t count;

  [[nodiscard]] GPUCOORD_INLINE std::int64_t last() const { return first + (count - 1) * stride; }
  [[nodiscard]] auto tied() const { return std::tie(first, stride, count); }
  bool operator<(const IdRange &other) const { return tied() < other.tied(); }
};

// How a centre's atoms are taken out of the periodic box.
enum class Whole : std::uint8_t { by_flags, by_chain, as_stored };

class Construction;

struct SitePart {
  enum class Kind : std::uint8_t { atoms, centre, molecule_centres, point };

  Kind kind = Kind::atoms;

  // The atoms: these IDs, which may repeat, or else the whole group.
  std::vector<IdRange> ids;
  std::string group;
  int bit = 0; // If it isn't zero, the IDs too must be in the group.

  bool equal_weights = false;
  Whole whole = Whole::by_flags;

  // Whether `whole` may give way to a chain, should the flags split a centre. It is a request to
  // the MD program's side, and doesn't tell two parts apart.
  bool whole_is_automatic = false;

  // PLUMED keeps the masses of its first step, by ID from 1. Without any, the present ones count.
  std::shared_ptr<std::vector<double>> held_masses;

  // Unless it is empty, a chained centre is one of centres: these take its IDs in turn, each with a
  // count of them and whether their weights are equal.
  std::vector<std::pair<int, bool>> inner;

  // If these aren't zero, each molecule has two sites in place of its centre: the atoms at these
  // places among its members, from 1.
  std::array<int, 2> ends{};

  Vec3d point{};
  std::array<std::string, 3> parameter; // Where not empty, it gives that coordinate of the point.

  // As PLUMED's FIXEDATOM: even in a constant box, the virial is that of a strain that leaves the
  // point behind.
  bool is_anchored = false;
  bool is_in_reset_cell = false; // A strain then also turns it, so that the box stays upright.
  // If it isn't null, the point is the place that this step makes.
  std::shared_ptr<Construction> construction;
  int step = 0;

  // A site never pairs with itself. Centres and points that differ only in this are two sites.
  int instance = 0;

  [[nodiscard]] bool is_centred() const
  {
    return kind == Kind::centre || kind == Kind::molecule_centres;
  }

  [[nodiscard]] bool is_fixed_point() const { return kind == Kind::point && !construction; }

  [[nodiscard]] std::string name() const
  {
    return ids.empty() ? "group '" + group + "'" : "a list of atom IDs";
  }

  [[nodiscard]] auto tied() const
  {
    return std::tie(kind, bit, group, ids, equal_weights, whole, inner, ends, point.x, point.y,
                    point.z, parameter, is_anchored, instance, held_masses, construction, step);
  }
  bool operator<(const SitePart &other) const { return tied() < other.tied(); }
};

using SiteList = std::vector<SitePart>;

inline std::int64_t id_count(const std::vector<IdRange> &ranges)
{
  std::int64_t count = 0;
  for (const IdRange &range : ranges) count += range.count;
  return count;
}

// Whether each ID is above the one before it.
inline bool is_rising(const std::vector<IdRange> &ranges)
{
  std::int64_t last = 0;
  for (const IdRange &range : ranges) {
    if (range.first <= last || (range.count > 1 && range.stride <= 0)) return false;
    last = range.last();
  }
  return true;
}

template <class Use> void for_each_id(const std::vector<IdRange> &ranges, const Use &use)
{
  for (const IdRange &range : ranges)
    for (std::int64_t k = 0; k < range.count; ++k) use(range.first + k * range.stride);
}

// Appends an ID, to the last range if it fits there.
inline void add_id(std::vector<IdRange> &ranges, std::int64_t id)
{
  IdRange *last = ranges.empty() ? nullptr : &ranges.back();
  if (last != nullptr && last->count == 1) last->stride = id - last->first;
  if (last != nullptr && id == last->first + last->count * last->stride)
    ++last->count;
  else
    ranges.push_back({id, 1, 1});
}

} // namespace gpucoord
