// PLUMED spells out ranges, groups and bins before it looks at them, so a slip in one number can
// fill the memory. We count them first.
#pragma once

#include "neighbor/site_list.h"
#include "plumed/read/oracle.h"

#include <optional>

namespace gpucoord {

// Throws if any action names an atom that doesn't exist, or has too long a list or too many bins.
void refuse_oversized(const std::vector<PlumedAction> &actions, PlumedOracle &oracle,
                      std::int64_t atom_count, int replica);

// The highest atom that it names by number, or zero.
std::int64_t highest_listed_atom(const PlumedAction &action);

// Counting repeats.
inline std::int64_t longest_atom_list(std::int64_t atom_count) { return 10 * atom_count + 1000000; }

// 7, 1-10, 1-10:3 or 10-1:-3. Empty for any other text.
std::optional<IdRange> read_range(const std::string &entry);

inline std::int64_t last_id(const IdRange &range)
{
  return range.first + (range.count - 1) * range.stride;
}

inline std::int64_t highest_id(const IdRange &range)
{
  return range.stride > 0 ? last_id(range) : range.first;
}

// Whether it defines exactly one virtual atom.
bool is_virtual_atom(const PlumedAction &action);

// Whether it may define virtual atoms that we can't count.
bool may_hide_virtual_atoms(const PlumedAction &action);

} // namespace gpucoord
