// Gives each of many centres a *home*, which is the rank that has its first member. No rank learns
// of a centre that it has no member of, beyond a fair share for which it makes the introductions.
#pragma once

#include "core/communicator.h"

namespace gpucoord {

// As messages carry it.
struct CentreMember {
  double part;
  double molecule; // Zero if the part is one centre.
  double order;    // Within the centre.
  double atom;     // On the rank that owns it.

  [[nodiscard]] bool is_with(const CentreMember &other) const
  {
    return part == other.part && molecule == other.molecule;
  }
};

struct CentreHomes {
  // Takes this rank's members. `is_whole` says whether so many are known to be all that a part has,
  // which spares them the search. Collective.
  CentreHomes(std::vector<CentreMember> own, Communicator &ranks,
              const std::function<bool(int part, std::size_t members)> &is_whole);

  Communicator::Parcels<CentreMember> sent; // To their homes.
  std::vector<int> received_counts;

  // The members of this rank's centres, in order. The k-th that was received has the atom -1 - k.
  std::vector<CentreMember> at_home;
};

} // namespace gpucoord
