#pragma once

#include "core/communicator.h"

#include "lammps.h"
#include "lmptype.h"

#include <numeric>

namespace gpucoord {

// All ranks' items. The other ranks get nothing. It is collective, and needs Communicator::guard.
template <class Item>
std::vector<Item> on_first_rank(const LAMMPS_NS::LAMMPS *lmp, Communicator &ranks,
                                std::vector<Item> own)
{
  if (ranks.size() == 1) return own;
  auto own_count = static_cast<int>(own.size());
  std::vector<int> counts(ranks.size());
  ranks.agree();
  MPI_Allgather(&own_count, 1, MPI_INT, counts.data(), 1, MPI_INT, lmp->world);
  const std::int64_t total = std::accumulate(counts.begin(), counts.end(), std::int64_t{0});
  if (total > MAXSMALLINT) throw Failure("there are too many atoms to be checked on one rank");
  std::vector<int> starts(counts.size());
  std::exclusive_scan(counts.begin(), counts.end(), starts.begin(), 0);
  std::vector<Item> all(ranks.rank() == 0 ? total : 0);
  ranks.agree();
  MPI_Datatype item{};
  MPI_Type_contiguous(sizeof(Item), MPI_BYTE, &item);
  MPI_Type_commit(&item);
  MPI_Gatherv(own.data(), counts[ranks.rank()], item, all.data(), counts.data(), starts.data(),
              item, 0, lmp->world);
  MPI_Type_free(&item);
  return all;
}

} // namespace gpucoord
