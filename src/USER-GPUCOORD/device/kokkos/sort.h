// A stable sort by key. Kokkos's isn't stable, so ties go by the old place. An entry holds all that
// its comparison needs, since Kokkos sorts on the host where a GPU has no library for it.
#pragma once

#include "device/kokkos/launch.h"

#include <Kokkos_Sort.hpp>

namespace gpucoord::kokkos {

struct SortEntry {
  std::uint32_t key;
  int place;
  int order;
};

struct ComesFirst {
  GPUCOORD_INLINE bool operator()(const SortEntry &a, const SortEntry &b) const
  {
    return a.key != b.key ? a.key < b.key : a.place < b.place;
  }
};

struct CopyEntries {
  SortEntry *entries;
  std::uint32_t *keys;
  int *order;
  bool back;

  GPUCOORD_INLINE void operator()(int k) const
  {
    if (back) {
      keys[k] = entries[k].key;
      order[k] = entries[k].order;
    } else {
      entries[k] = {keys[k], k, order[k]};
    }
  }
};

inline void sort_by_key(Buffer<SortEntry> &scratch, std::uint32_t *keys, int *order, int count)
{
  SortEntry *entries = scratch.reserve(count);
  for_each_index("gpucoord::sort", count, CopyEntries{entries, keys, order, false});
  Kokkos::sort(Space(), Kokkos::View<SortEntry *, Space>(entries, count), ComesFirst{});
  for_each_index("gpucoord::sort", count, CopyEntries{entries, keys, order, true});
}

} // namespace gpucoord::kokkos
