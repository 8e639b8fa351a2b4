// The stages that serve a bias on the host with the atoms that it asks for.
#pragma once

#include "kernels/site_tables.h"

namespace gpucoord {

struct PickedAtom {
  Vec3d position;
  double found;
};

// Atoms by ID. A slot is a place in the sorted list of IDs.
struct Picks {
  int count = 0;
  const std::int64_t *id = nullptr;
  PickedAtom *picked = nullptr;
  int *atom = nullptr; // Where each was last seen. Negative for another rank's.
};

// Looks through all atoms, which is needed only when they have been reordered.
struct FindPicks {
  static constexpr Kernel kernel = Kernel{"find picks"}.alone();
  Picks picks;

  GPUCOORD_INLINE void run(const SiteTables &tables, int atom) const
  {
    const std::int64_t own = tables.bodies.atoms.id[atom];
    int slot = 0;
    for (int span = picks.count; span > 1; span -= span / 2)
      if (picks.id[slot + span / 2] <= own) slot += span / 2;
    if (picks.id[slot] == own) picks.atom[slot] = atom;
  }
};

struct ReadPicks {
  static constexpr Kernel kernel{"read picks"};
  Picks picks;
  bool unwraps;

  GPUCOORD_INLINE void run(const SiteTables &tables, int slot) const
  {
    const Atoms &atoms = tables.bodies.atoms;
    const int atom = picks.atom[slot];
    if (atom < 0 || atom >= atoms.count() || atoms.id[atom] != picks.id[slot]) {
      picks.atom[slot] = -1;
      picks.picked[slot] = {};
      return;
    }
    const Vec3d shift = unwraps ? atoms.image_shift(atom, tables.edge) : Vec3d{};
    picks.picked[slot] = {atoms.position[atom] + shift, 1};
  }
};

struct AddToPicks {
  static constexpr Kernel kernel{"add to picks"};
  const int *atom_of_slot;
  const Vec3d *amounts;

  GPUCOORD_INLINE void run(const SiteTables &tables, int slot) const { add(tables.target, slot); }

  GPUCOORD_INLINE void add(const AtomArray &target, int slot) const
  {
    const int atom = atom_of_slot[slot];
    if (atom >= 0) target.add(atom, amounts[slot]);
  }
};

struct ScaleForces {
  static constexpr Kernel kernel = Kernel{"scale forces"}.alone();
  double factor;

  GPUCOORD_INLINE void run(const SiteTables &tables, int atom) const
  {
    tables.target.add(atom, tables.target[atom] * (factor - 1));
  }
};

using PickStages = List<FindPicks, ReadPicks, AddToPicks, ScaleForces>;

} // namespace gpucoord
