// The first stage of a build: puts a group's sites in order and drops their anchors.
#pragma once

#include "core/hilbert.h"
#include "engine/halo.h"

namespace gpucoord {

struct SiteSources {
  int owned;
  AtomArray position;
  const int *atom;
  const Site *received;
  Vec3d origin;
  Vec3d corner;
  Lattice lattice;

  [[nodiscard]] GPUCOORD_INLINE Vec3d wrapped(int source) const
  {
    return lattice.wrap(source < owned ? position[atom[source]] - origin
                                       : received[source - owned].position,
                        corner);
  }
};

struct MakeKeys {
  int count;
  SiteSources sources;
  SortGrid grid;
  std::uint64_t *key;
  int *order;

  GPUCOORD_INLINE void operator()(int source) const
  {
    const bool foreign = source >= sources.owned;
    const std::uint64_t place =
        grid.key(sources.wrapped(source), foreign ? -1 : sources.atom[source]);
    key[source] = (foreign ? std::uint64_t{1} << grid.key_bits() : 0) | place;
    order[source] = source;
  }
};

// Also turns `order` from sources into atoms.
struct DropAnchors {
  int count;
  SiteSources sources;
  int *order;
  Anchor *anchor;
  int *slot_of_source;

  GPUCOORD_INLINE void operator()(int slot) const
  {
    const int source = order[slot];
    anchor[slot] = {as<float>(sources.wrapped(source))};
    if (slot_of_source != nullptr) slot_of_source[source] = slot;
    if (source < sources.owned) order[slot] = sources.atom[source];
  }
};

// Drops the anchors anew with no sort. They aren't wrapped, so clusters stay in one piece.
struct MoveAnchors {
  int count;
  AtomArray position;
  const int *atom;
  Vec3d origin;
  BoxMotion motion;
  Anchor *anchor;

  GPUCOORD_INLINE void operator()(int slot) const
  {
    const Vec3d now = position[atom[slot]] - origin;
    anchor[slot] = {
        as<float>(now - motion.lattice.nearby_vector(now - motion.carry(anchor[slot])))};
  }
};

// Leaves the sites themselves undefined: their memory serves as the sort's scratch.
template <class Backend>
void sort_sites(Backend &backend, const Frame &frame, double reach, Group<Backend> &group,
                const Halo<Backend> &halo)
{
  if (halo.count() >= max_sites - group.owned)
    throw Failure("more than " + std::to_string(max_sites) + " sites on one rank: use more ranks");
  const int count = group.owned + halo.count();
  if (count == 0) return;

  static_assert(sizeof(Site) >= 2 * (sizeof(std::uint64_t) + sizeof(int)));
  auto *keys = reinterpret_cast<std::uint64_t *>(group.site.reserve(count));
  int *orders = reinterpret_cast<int *>(keys + std::ptrdiff_t{2} * count);

  const Vec3d origin = frame.box.origin();
  const SiteSources sources{
      group.owned, frame.atoms.position,  group.atom.data(),     halo.received(),
      origin,      frame.box.lo - origin, Lattice::of(frame.box)};
  const SortGrid grid(frame.box, backend.reach(frame.bins), reach);
  backend.for_each("sort keys", MakeKeys{count, sources, grid, keys, orders});
  int *order = backend.sort(keys, orders, count, grid.key_bits() + (halo.count() > 0 ? 1 : 0));
  backend.for_each("drop anchors", DropAnchors{count, sources, order, group.anchor.reserve(count),
                                               halo.slot_of_source()});
  backend.copy(group.atom.data(), order, group.owned * sizeof(int));
}

} // namespace gpucoord
