// The stages that sort the site sets and keep them in step with the atoms.
#pragma once

#include "neighbor/site_tables.h"

namespace gpucoord {

// Checks that an atom is still what the sets take it for.
template <> struct Kernel<Stage::census> {
  static GPUCOORD_INLINE void run(const SiteTables &tables, const Launch & /*launch*/, int i)
  {
    const Atoms &now = tables.bodies.atoms;
    const Snapshot &then = tables.snapshot;
    if (((now.mask[i] ^ then.mask[i]) & then.bits) != 0 ||
        (then.id.data != nullptr && then.id[i] != now.id[i]) ||
        (then.molecule.data != nullptr && then.molecule[i] != now.molecule[i]))
      atomic_max(&tables.status->regrouped, 1);
  }
};

// The one pass over all sites. It measures how far they have drifted, and packs those of tiles. The
// argument is a Tracking. It clears the next call's status, at `to`, which saves that call a
// barrier.
template <> struct Kernel<Stage::track> : ByTeam {
  struct Drift {
    double outer2 = 0;
    float inner2 = 0;
    bool finite = true;
  };

  template <bool packs, class Team, class Skip, class Locate>
  static GPUCOORD_INLINE Drift follow(const SiteTables &tables, const SetView &set,
                                      const Span &span, bool at_pruning, const Team &team,
                                      const Skip &skips, const Locate &position_of)
  {
    const int *body = packs ? set.body : set.member;
    const Vec3d *reference = set.reference;
    Vec3f *pruned_at = set.pruned_at;
    Site *site = set.site;
    GridSite *grid_site = set.grid_site;
    const bool by_molecule = set.by_molecule;
    const double allowed2 = tables.allowed_drift * tables.allowed_drift;
    Drift drift;
    for (int k = span.begin + team.lane; k < span.end; k += Team::size) {
      // All loads come before the first test, so that a GPU waits for them together.
      const Vec3d start = reference[k];
      const Vec3f pruned = packs && !at_pruning ? pruned_at[k] : Vec3f{};
      const int own_body = body[k];
      if (skips(own_body)) continue;
      Vec3d position = position_of(own_body);
      const Vec3d expected = tables.motion.carry(start);
      double moved2 = norm2(position - expected);
      if (!(moved2 < allowed2)) {
        drift.finite = is_finite(position) && drift.finite;
        // Undoes a wrap through the boundary, which needs no new list.
        position -= tables.motion.lattice.nearby_vector(position - expected);
        moved2 = norm2(position - expected);
      }
      drift.outer2 = greater(drift.outer2, moved2);
      if constexpr (packs) {
        site[k] = {position, tables.bodies.key(own_body, by_molecule)};
        if (grid_site != nullptr) grid_site[k] = {to_grid(position, 1 / tables.grid_step), 0};
        const Vec3f offset = as<float>(position - start);
        if (at_pruning)
          pruned_at[k] = offset;
        else
          drift.inner2 = greater(drift.inner2, norm2(offset - pruned));
      }
    }
    return drift;
  }

  template <class Team>
  static GPUCOORD_INLINE void run(const SiteTables &tables, const Launch &launch, int task,
                                  const Team &team)
  {
    if (task == 0 && team.lane == 0) *static_cast<Status *>(launch.to) = {};
    const Span span = tables.set_span[task];
    const SetView &set = tables.set[span.owner];
    const auto tracking = static_cast<Tracking>(launch.argument);
    if (tracking == Tracking::halo_sites && set.count == set.members) return;
    Drift drift;
    const auto follow_all = [&](const auto &skips, const auto &position_of) {
      if (set.site != nullptr)
        drift = follow<true>(tables, set, span, tracking == Tracking::at_pruning, team, skips,
                             position_of);
      else
        drift = follow<false>(tables, set, span, false, team, skips, position_of);
    };
    const AtomArray &x = tables.bodies.atoms.position;
    const Vec3d origin = tables.bodies.origin;
    if (set.reference == nullptr) {
      for (int k = span.begin + team.lane; k < span.end; k += Team::size)
        drift.finite = is_finite(tables.bodies.position(set.member[k])) && drift.finite;
    } else if (set.only_atoms && !x.values.single && x.atom_stride == 3 && x.column_stride == 1) {
      const auto *plain = static_cast<const Vec3d *>(x.values.data);
      follow_all([](int /*body*/) { return false; },
                 [&](int body) { return plain[body] - origin; });
    } else {
      const auto skips = [&](int body) {
        return tracking ==
               (tables.bodies.is_own(body) ? Tracking::halo_sites : Tracking::own_sites);
      };
      follow_all(skips, [&](int body) { return tables.bodies.position(body); });
    }
    if (!drift.finite) atomic_max(&tables.status->not_finite, 1);
    const double outer2 = team.bound(drift.outer2);
    const double inner2 = team.bound(drift.inner2);
    if (team.lane != 0) return;
    atomic_max(&tables.status->drift2, outer2);
    atomic_max(&tables.status->inner_drift2, inner2);
  }
};

struct PlacedSite {
  int body;
  Vec3d position; // In the box.
  Vec3<std::uint32_t> fine_cell;
};

GPUCOORD_INLINE PlacedSite place_site(const SiteTables &tables, const SetView &set, int source)
{
  const int body = set.body_of_source(source);
  const CellGrid &grid = set.grid;
  const Vec3d position = grid.wrap(tables.bodies.position(body), tables.motion.lattice);
  const int atom = body < tables.bodies.atoms.count() ? body : -1;
  return {body, position, grid.fine_cell(position, tables.bins, atom)};
}

// The scratch of a sort: twice the keys, then twice the order.
GPUCOORD_INLINE int *sort_order(void *scratch, int count)
{
  return reinterpret_cast<int *>(static_cast<std::uint64_t *>(scratch) + std::ptrdiff_t{2} * count);
}
constexpr std::size_t sort_bytes_per_site = 2 * (sizeof(std::uint64_t) + sizeof(int));

// The argument is the set, and `to` is the scratch.
template <> struct Kernel<Stage::sort_keys> {
  static GPUCOORD_INLINE void run(const SiteTables &tables, const Launch &launch, int source)
  {
    const SetView &set = tables.set[launch.argument];
    static_cast<std::uint64_t *>(launch.to)[source] =
        set.grid.sort_key(place_site(tables, set, source).fine_cell);
    sort_order(launch.to, launch.count)[source] = source;
  }
};

// Takes the sorted keys and order, and fills the slots and the cells.
template <> struct Kernel<Stage::anchor_sites> {
  static GPUCOORD_INLINE void run(const SiteTables &tables, const Launch &launch, int slot)
  {
    const SetView &set = tables.set[launch.argument];
    const int source = launch.index[slot];
    const PlacedSite placed = place_site(tables, set, source);
    set.body[slot] = placed.body;
    set.reference[set.site != nullptr ? slot : source] = placed.position;
    if (set.slot_of_source != nullptr) set.slot_of_source[source] = slot;

    const auto *key = static_cast<const std::uint64_t *>(launch.from);
    const int fine = set.grid.fine_bits;
    const bool first = slot == 0 || (key[slot - 1] ^ key[slot]) >> 3 * fine != 0;
    const bool last = slot == launch.count - 1 || (key[slot + 1] ^ key[slot]) >> 3 * fine != 0;
    if (!first && !last) return;
    const Vec3<int> at = as<int>(placed.fine_cell);
    SlotRange &slots = set.grid.insert({at.x >> fine, at.y >> fine, at.z >> fine});
    if (first) slots.begin = slot;
    if (last) slots.end = slot + 1;
  }
};

} // namespace gpucoord
