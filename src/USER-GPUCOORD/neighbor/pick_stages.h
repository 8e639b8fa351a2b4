// The stages of AtomsById.
#pragma once

#include "kernels/site_tables.h"

namespace gpucoord {

// The last look-up for an atom. It holds until another atom takes that index.
struct IdMemo {
  std::int64_t id;
  int slot;
};

struct PickedAtom {
  Vec3d position;
  double found;
};

// Atoms by ID. A slot is a place in the sorted list of IDs.
struct Picks {
  int count = 0;
  const std::int64_t *id = nullptr;
  IdMemo *memo = nullptr;
  PickedAtom *picked = nullptr;
  int *atom = nullptr; // Negative for another rank's.
};

struct ClearPicks {
  static constexpr Kernel kernel{"clear picks"};

  Picks picks;

  GPUCOORD_INLINE void run(const SiteTables & /*tables*/, int slot) const
  {
    picks.picked[slot] = {};
    picks.atom[slot] = -1;
  }
};

struct PickAtoms {
  static constexpr Kernel kernel{"pick atoms"};

  Picks picks;

  [[nodiscard]] GPUCOORD_INLINE int find(std::int64_t wanted) const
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

  GPUCOORD_INLINE void run(const SiteTables &tables, int i) const
  {
    const Atoms &atoms = tables.bodies.atoms;
    IdMemo &memo = picks.memo[i];
    if (memo.id != atoms.id[i]) memo = {atoms.id[i], find(atoms.id[i])};
    if (memo.slot < 0) return;
    picks.picked[memo.slot] = {atoms.position[i], 1};
    picks.atom[memo.slot] = i;
  }
};

struct AddToPicks {
  static constexpr Kernel kernel{"add to picks"};

  const int *atom_of_slot;
  const Vec3d *amounts;

  GPUCOORD_INLINE void run(const SiteTables &tables, int slot) const
  {
    const int atom = atom_of_slot[slot];
    if (atom >= 0) tables.target.add(atom, amounts[slot]);
  }
};

using PickStages = List<ClearPicks, PickAtoms, AddToPicks>;

} // namespace gpucoord
