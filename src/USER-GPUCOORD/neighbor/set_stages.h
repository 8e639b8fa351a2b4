// The stages that sort the site sets and keep them in step with the atoms.
#pragma once

#include "kernels/site_tables.h"

namespace gpucoord {

// Checks that an atom is still what the sets take it for.
struct CheckAtoms {
  static constexpr Kernel kernel{"check atoms"};

  static GPUCOORD_INLINE void run(const SiteTables &tables, int i)
  {
    const Atoms &now = tables.bodies.atoms;
    const Snapshot &then = tables.snapshot;
    if (((now.mask[i] ^ then.mask[i]) & then.bits) != 0 ||
        (then.id.data != nullptr && then.id[i] != now.id[i]) ||
        (then.molecule.data != nullptr && then.molecule[i] != now.molecule[i]))
      atomic_max(&tables.status->regrouped, 1);
  }
};

// The one pass over all sites. It measures how far they have drifted, and packs those of tiles.
struct TrackSites {
  static constexpr Kernel kernel = Kernel{"track sites"}.over_spans();

  Tracking tracking;
  Status *next_status; // Clearing it now saves the next call a barrier.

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
  GPUCOORD_INLINE void run(const SiteTables &tables, int task, const Team &team) const
  {
    if (task == 0 && team.lane == 0) *next_status = {};
    const Span span = tables.set_span[task];
    const SetView &set = tables.set[span.owner];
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
  Vec3d position; // In the box, or as LAMMPS has it if that has binned the site.
  FineCell cell;
};

GPUCOORD_INLINE PlacedSite place_site(const SiteTables &tables, const SetView &set, int source)
{
  const int body = set.body_of_source(source);
  const CellGrid &grid = set.grid;
  const bool is_binned = grid.from_bins && body < tables.bodies.atoms.count();
  Vec3d position = tables.bodies.position(body);
  if (!is_binned) position = grid.wrap(position, tables.motion.lattice);
  const CellRange cells =
      is_binned ? grid.cells_of_bin(tables.bins, tables.bins.of_atom[body]) : grid.all_cells();
  return {body, position, grid.fine_cell(position, cells)};
}

// What a sort works in. The first two have as many entries again for the backend.
struct SortScratch {
  static constexpr std::size_t bytes_per_site =
      2 * (sizeof(std::uint32_t) + sizeof(int)) + sizeof(Word);

  std::uint32_t *keys;
  int *order;
  Word *long_keys; // By source. Null unless the box is so vast that a key passes 32 bits.
};

struct FormSortKeys {
  static constexpr Kernel kernel{"form sort keys"};

  SetView *set;
  SortScratch scratch;

  GPUCOORD_INLINE void run(const SiteTables &tables, int source) const
  {
    CellGrid &grid = set->grid;
    const FineCell cell = place_site(tables, *set, source).cell;
    const Word key = grid.sort_key(cell.index);
    scratch.keys[source] = static_cast<std::uint32_t>(key);
    scratch.order[source] = source;
    if (scratch.long_keys != nullptr) scratch.long_keys[source] = key;
    if (!grid.from_bins) return;
    atomic_max(&grid.slack, cell.outside);
    if (cell.outside > grid.most_slack) atomic_max(&tables.status->outside_bins, 1);
  }
};

// Between the sorts by the two halves of long keys.
struct TakeHighKeys {
  static constexpr Kernel kernel = Kernel{"take high keys"}.alone();

  SortScratch scratch;
  int start; // Of the sorted entries.

  GPUCOORD_INLINE void run(const SiteTables & /*tables*/, int k) const
  {
    const int source = scratch.order[k] = scratch.order[start + k];
    scratch.keys[k] = static_cast<std::uint32_t>(scratch.long_keys[source] >> 32U);
  }
};

// Fills the slots and the cells.
struct AnchorSites {
  static constexpr Kernel kernel{"anchor sites"};

  const SetView *set;
  SortScratch sorted;

  GPUCOORD_INLINE void run(const SiteTables &tables, int slot) const
  {
    const int source = sorted.order[slot];
    const PlacedSite placed = place_site(tables, *set, source);
    set->body[slot] = placed.body;
    set->reference[set->site != nullptr ? slot : source] = placed.position;
    if (set->slot_of_source != nullptr) set->slot_of_source[source] = slot;

    const int fine = set->grid.fine_bits;
    const auto cell_at = [&](int k) {
      return (sorted.long_keys != nullptr ? sorted.long_keys[sorted.order[k]] : sorted.keys[k]) >>
             3 * fine;
    };
    const bool first = slot == 0 || cell_at(slot - 1) != cell_at(slot);
    const bool last = slot == set->count - 1 || cell_at(slot + 1) != cell_at(slot);
    if (!first && !last) return;
    const Vec3<int> at = as<int>(placed.cell.index);
    SlotRange &slots = set->grid.insert({at.x >> fine, at.y >> fine, at.z >> fine});
    if (first) slots.begin = slot;
    if (last) slots.end = slot + 1;
  }
};

struct PairEstimate {
  int rows; // A set, as is the next.
  int columns;
  double cutoff; // Infinite if all columns are met.
  double candidates;
};

// Finds how many candidates the rows meet, from a sample of them.
struct EstimatePairs {
  static constexpr Kernel kernel = Kernel{"estimate pairs"}.in_teams().alone();

  PairEstimate *estimates;

  template <class Team>
  GPUCOORD_INLINE void run(const SiteTables &tables, int number, const Team &team) const
  {
    PairEstimate &estimate = estimates[number];
    const SetView &rows = tables.set[estimate.rows];
    const SetView &columns = tables.set[estimate.columns];
    const int samples = lesser(rows.members, 32); // Enough for a warning about the cost.
    double met = 0;
    for (int k = team.lane; k < samples; k += Team::size) {
      met += columns.count;
      if (estimate.cutoff == no_cutoff || columns.grid.table == nullptr) continue;
      const int body = rows.member[slice_of(rows.members, k, samples).begin];
      const Stencil cells = tables.stencil(columns, tables.bodies.position(body), estimate.cutoff);
      if (cells.is_futile(columns.count)) continue;
      met -= columns.count;
      for (int cell = 0; cell < static_cast<int>(cells.size()); ++cell) {
        const SlotRange slots = cells[cell].slots;
        met += slots.end - slots.begin;
      }
    }
    met = team.sum(met);
    if (team.lane == 0) estimate.candidates = samples > 0 ? met / samples * rows.members : 0;
  }
};

using SetStages =
    List<TrackSites, CheckAtoms, FormSortKeys, TakeHighKeys, AnchorSites, EstimatePairs>;

} // namespace gpucoord
