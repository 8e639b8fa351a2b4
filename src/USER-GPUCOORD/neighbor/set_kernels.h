// The stages that sort the site sets and keep them in step with the atoms.
#pragma once

#include "neighbor/site_tables.h"

namespace gpucoord {

template <> struct Kernel<Stage::clear_status> {
  static GPUCOORD_INLINE void run(const SiteTables & /*tables*/, const Launch &launch, int /*k*/)
  {
    *static_cast<Status *>(launch.to) = {};
  }
};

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

// The one pass over all sites. It measures how far they have drifted, and packs those of tiles. An
// argument of 1 makes this the time of pruning.
template <> struct Kernel<Stage::track> : ByTeam {
  template <class Team>
  static GPUCOORD_INLINE void run(const SiteTables &tables, const Launch &launch, int task,
                                  const Team &team)
  {
    const Span span = tables.set_span[task];
    const SetView &set = tables.set[span.owner];
    const Bodies bodies = tables.bodies;
    const int *body = set.body;
    const Vec3d *reference = set.reference;
    Vec3f *pruned_at = set.pruned_at;
    Site *site = set.site;
    GridSite *grid_site = set.grid_site;
    const bool by_molecule = set.by_molecule;
    const double allowed2 = tables.allowed_drift * tables.allowed_drift;

    double drift2 = 0;
    float inner_drift2 = 0;
    bool finite = true;
    for (int slot = span.begin + team.lane; slot < span.end; slot += Team::size) {
      if (reference == nullptr) {
        finite = is_finite(bodies.position(body[slot])) && finite;
        continue;
      }
      // All loads come before the first test, so that a GPU waits for them together.
      const Vec3d start = reference[slot];
      const Vec3f pruned = site != nullptr && launch.argument == 0 ? pruned_at[slot] : Vec3f{};
      const int own_body = body[slot];
      Vec3d position = bodies.position(own_body);
      const Vec3d expected = tables.motion.carry(start);
      double moved2 = norm2(position - expected);
      if (!(moved2 < allowed2)) {
        finite = is_finite(position) && finite;
        // Undoes a wrap through the boundary, which needs no new list.
        position -= tables.motion.lattice.nearby_vector(position - expected);
        moved2 = norm2(position - expected);
      }
      drift2 = greater(drift2, moved2);
      if (site == nullptr) continue;
      site[slot] = {position, bodies.key(own_body, by_molecule)};
      if (grid_site != nullptr) grid_site[slot] = {to_grid(position, 1 / tables.grid_step), 0};
      const Vec3f offset = as<float>(position - start);
      if (launch.argument != 0)
        pruned_at[slot] = offset;
      else
        inner_drift2 = greater(inner_drift2, norm2(offset - pruned));
    }
    if (!finite) atomic_max(&tables.status->not_finite, 1);
    drift2 = team.max(drift2);
    const double inner = team.max(inner_drift2);
    if (team.lane != 0) return;
    atomic_max(&tables.status->drift2, drift2);
    atomic_max(&tables.status->inner_drift2, inner);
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
    set.reference[slot] = placed.position;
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

// Copies the sites of the sources in `index`, or of all members if that is null.
template <> struct Kernel<Stage::collect_halo> {
  static GPUCOORD_INLINE void run(const SiteTables &tables, const Launch &launch, int k)
  {
    const SetView &set = tables.set[launch.argument];
    const int body = set.member[launch.index != nullptr ? launch.index[k] : k];
    static_cast<Site *>(launch.to)[k] = {tables.bodies.position(body),
                                         tables.bodies.key(body, set.by_molecule)};
  }
};

// These two do the same for a number on each slot, and put those that arrive in their slots.
template <> struct Kernel<Stage::collect_values> {
  static GPUCOORD_INLINE void run(const SiteTables &tables, const Launch &launch, int k)
  {
    const int slot = tables.set[launch.argument].slot_of_source[launch.index[k]];
    static_cast<double *>(launch.to)[k] = static_cast<const double *>(launch.from)[slot];
  }
};

template <> struct Kernel<Stage::place_values> {
  static GPUCOORD_INLINE void run(const SiteTables &tables, const Launch &launch, int k)
  {
    const SetView &set = tables.set[launch.argument];
    static_cast<double *>(launch.to)[set.slot_of_source[set.members + k]] =
        static_cast<const double *>(launch.from)[k];
  }
};

} // namespace gpucoord
