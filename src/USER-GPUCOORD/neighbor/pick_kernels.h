// The stages of AtomsById.
#pragma once

#include "neighbor/site_tables.h"

namespace gpucoord {

template <> struct Kernel<Stage::clear_picks> {
  static GPUCOORD_INLINE void run(const SiteTables &tables, const Launch & /*launch*/, int slot)
  {
    tables.picks.picked[slot] = {};
    tables.picks.atom[slot] = -1;
  }
};

template <> struct Kernel<Stage::pick_atoms> {
  static GPUCOORD_INLINE int find(const Picks &picks, std::int64_t wanted)
  {
    // Runs of consecutive IDs need no search.
    const std::int64_t *id = picks.id;
    const std::int64_t guess = wanted - id[0];
    if (guess >= 0 && guess < picks.count && id[guess] == wanted) return static_cast<int>(guess);
    int lo = 0;
    for (int span = picks.count; span > 1; span -= span / 2)
      if (id[lo + span / 2] <= wanted) lo += span / 2;
    return id[lo] == wanted ? lo : -1;
  }

  static GPUCOORD_INLINE void run(const SiteTables &tables, const Launch & /*launch*/, int i)
  {
    const Picks &picks = tables.picks;
    const Atoms &atoms = tables.bodies.atoms;
    IdMemo &memo = picks.memo[i];
    if (memo.id != atoms.id[i]) memo = {atoms.id[i], find(picks, atoms.id[i])};
    if (memo.slot < 0) return;
    picks.picked[memo.slot] = {atoms.position[i], 1};
    picks.atom[memo.slot] = i;
  }
};

template <> struct Kernel<Stage::push_picks> {
  static GPUCOORD_INLINE void run(const SiteTables &tables, const Launch &launch, int slot)
  {
    const int atom = tables.picks.atom[slot];
    if (atom >= 0) tables.target.add(atom, static_cast<const Vec3d *>(launch.from)[slot]);
  }
};

} // namespace gpucoord
