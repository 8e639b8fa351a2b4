// A quantity as kernels see it: numbers on the slots of its set, each with the derivative of the
// bias by it. Several numbers of a site are in columns, each as long as the set.
#pragma once

#include "colvar/evaluators/bond.h"
#include "neighbor/site_tables.h"

namespace gpucoord {

struct Numbers {
  double *data = nullptr;  // Null if all are 1.
  double *slope = nullptr; // Null if they have no gradient.

  [[nodiscard]] GPUCOORD_INLINE double operator[](std::ptrdiff_t k) const
  {
    return data != nullptr ? data[k] : 1;
  }

  GPUCOORD_INLINE void pull(std::ptrdiff_t k, double amount) const
  {
    if (slope != nullptr) slope[k] += amount;
  }
};

// What an operation leaves alone is its source's own memory, so slopes need no copying.
struct SiteNumbers {
  Numbers value;
  Numbers weight;
  Numbers vector;
  int width = 0; // Of the vector.

  // Zero for a site that is absent.
  [[nodiscard]] GPUCOORD_INLINE double presence(int slot) const
  {
    return weight[slot] < least_weight ? 0 : weight[slot];
  }
};

// What all quantities add to on the way back.
struct OrderTotals {
  double engaged; // Zero while no bias adjoints, as at a wall that isn't touched.
  double virial[virial_size];
};

// An operation on each site by itself. Its stage finds this at `from`, and goes backward if the
// argument is 1.
struct Mapping {
  int set;
  SiteNumbers source;
  SiteNumbers made;
};

GPUCOORD_INLINE bool is_own_slot(const SiteTables &tables, int set, int slot)
{
  const SetView &view = tables.set[set];
  return view.count == view.members || tables.bodies.is_own(view.body[slot]);
}

// Sums that each team of one stage forms, and the next stage adds up.
struct PartialSums {
  double *part; // For each sum, those of all teams.
  int teams;

  template <class Team>
  GPUCOORD_INLINE void put(int sum, int task, const Team &team, double own) const
  {
    own = team.sum(own);
    if (team.lane == 0) part[std::ptrdiff_t{sum} * teams + task] = own;
  }
};

// Adds each sum to its entry at `to`. The parts are at `from`, and the argument is their number.
template <> struct Kernel<Stage::add_parts> : ByTeam, Unfused {
  template <class Team>
  static GPUCOORD_INLINE void run(const SiteTables & /*tables*/, const Launch &launch, int sum,
                                  const Team &team)
  {
    const double *part =
        static_cast<const double *>(launch.from) + std::ptrdiff_t{sum} * launch.argument;
    double total = 0;
    for (int k = team.lane; k < launch.argument; k += Team::size) total += part[k];
    total = team.sum(total);
    if (team.lane == 0) static_cast<double *>(launch.to)[sum] += total;
  }
};

} // namespace gpucoord
