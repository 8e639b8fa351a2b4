// The stages that find the atoms of groups and of lists of IDs.
#pragma once

#include "device/compaction.h"
#include "kernels/site_tables.h"
#include "neighbor/site_list.h"

namespace gpucoord {

struct AtomSelection {
  int bits;
  int range_count;
  const IdRange *ranges; // Rising.
  bool needs_both;       // Else one of the bits, or a listed ID, is enough.

  [[nodiscard]] GPUCOORD_INLINE bool lists(std::int64_t id) const
  {
    int lo = 0;
    for (int span = range_count; span > 1; span -= span / 2)
      if (ranges[lo + span / 2].first <= id) lo += span / 2;
    const IdRange &range = ranges[lo];
    return id == range.first || (id > range.first && id <= range.last() &&
                                 (range.stride == 1 || (id - range.first) % range.stride == 0));
  }

  [[nodiscard]] GPUCOORD_INLINE bool has(const Atoms &atoms, int atom) const
  {
    const int shared_bits = atoms.mask[atom] & bits;
    const bool is_listed = range_count > 0 && lists(atoms.id[atom]);
    return needs_both ? shared_bits == bits && is_listed : shared_bits != 0 || is_listed;
  }
};

// An index is a word of one selection's marks.
struct MarkAtoms {
  static constexpr Kernel kernel = Kernel{"mark atoms"}.alone();

  const AtomSelection *selections;
  Marks marks;

  GPUCOORD_INLINE void run(const SiteTables &tables, int index) const
  {
    const Atoms &atoms = tables.bodies.atoms;
    const AtomSelection selection = selections[index / marks.words()];
    const int first = index % marks.words() * Marks::word_bits;
    Word marked = 0;
    int count = 0;
    for (int bit = 0; bit < lesser(Marks::word_bits, atoms.count() - first); ++bit) {
      const bool has = selection.has(atoms, first + bit);
      marked |= Word{has ? 1U : 0U} << bit;
      count += has ? 1 : 0;
    }
    if (count > 0) marks.set(index / marks.words(), first / Marks::word_bits, marked, count);
  }
};

struct AtomRecord {
  int atom;
  int mask;
  std::int64_t id;
  std::int64_t molecule;
};

struct RecordAtoms {
  static constexpr Kernel kernel = Kernel{"record atoms"}.alone();

  const int *selected;
  AtomRecord *records;
  Needs needs;

  GPUCOORD_INLINE void run(const SiteTables &tables, int k) const
  {
    const Atoms &atoms = tables.bodies.atoms;
    const int i = selected[k];
    records[k] = {i, atoms.mask[i], needs.ids ? atoms.id[i] : 0,
                  needs.molecules ? atoms.molecule[i] : 0};
  }
};

using MemberStages = List<MarkAtoms, RecordAtoms>;

} // namespace gpucoord
