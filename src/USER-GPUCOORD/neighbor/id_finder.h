// Finds this rank's atoms in lists of IDs, with memory and time that go by the rank's own atoms
// and the lists' ranges, however many IDs those stand for.
#pragma once

#include "neighbor/site_list.h"

namespace gpucoord {

struct ListedAtom {
  int place; // In the list.
  int atom;
};

class IdFinder {
public:
  // Each list must last, and be added before the first look.
  void add(const std::vector<IdRange> &list);

  void look_at(const IntegerArray &id, int atoms);

  // In the order of the list.
  [[nodiscard]] std::vector<ListedAtom> find(const std::vector<IdRange> &list) const;

private:
  void index_listed_ids();
  [[nodiscard]] int slot_of(std::int64_t id) const;
  void find_among_own(const IdRange &range, int first_place, std::vector<ListedAtom> &found) const;

  std::vector<const std::vector<IdRange> *> lists_;
  std::int64_t listed_count_ = 0;

  // Lists that are not much longer than the atoms are many get an index, which needs no sort of
  // the atoms.
  bool is_indexed_ = true;
  std::vector<std::int64_t> listed_; // Sorted, with no repeats.
  std::vector<int> slot_by_id_;      // From the first of them, unless they are far apart.
  std::vector<int> atom_of_slot_;

  std::vector<std::pair<std::int64_t, int>> own_; // Otherwise: the IDs, sorted, with their atoms.
};

} // namespace gpucoord
