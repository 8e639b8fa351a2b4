// The one description of a collective variable, whichever input it came from.
#pragma once

#include "graph/graph.h"
#include "ops/base/pair_sum.h"

namespace gpucoord {

// Well above real use: published studies reach 595 variables.
constexpr std::size_t max_colvars = 10000;

enum class Device : std::uint8_t { automatic, cpu, gpu, kokkos };

// The sides of the box across which a variable takes images. PLUMED does so across open ones too.
enum class Images : std::uint8_t { as_in_box, all, none };

// A reduction of the array that its graph ends in.
struct Colvar {
  Graph graph;
  Reduction reduction{};
  bool counts_pairs_once = false; // Its array has each pair at both ends, and a sum takes half.

  bool mixed = false;
  Path path = Path::automatic;
  Device device = Device::automatic;
  Images images = Images::as_in_box;
  bool per_site = false; // Whether the array itself will be asked for.

  [[nodiscard]] const Traits &traits() const { return graph.traits(); }
  [[nodiscard]] bool is_plain() const { return traits().own.is_plain; }
  [[nodiscard]] double cutoff() const { return traits().cutoff; }

  // Its own sites, and then for a plain sum of two sides those of their partners, or else null.
  [[nodiscard]] const SiteList &sites() const { return graph.sites_of(graph.last()).list; }
  [[nodiscard]] const SiteList *partners() const;

  // Otherwise it changes only in steps, and a bias on it gives no force.
  [[nodiscard]] bool has_slope() const;
};

// The sites of a plain sum.
struct Sides {
  SiteList side[2]; // Without a second side, the pairs are within the first.
  bool excludes_molecules = false;
  Pairing pairing{};

  [[nodiscard]] bool within_one_side() const { return side[1].empty(); }
};

Colvar coordination_of(const Sides &sides, const Switch &function);

// Of one component if that is an axis, or else of the length.
Colvar distances_of(const Sides &sides, int component = -1);

// An entry of a linear combination.
struct Weighted {
  int index;
  double coefficient;
};

// A bias as the device needs it. Its slope at s is `slope`, plus `stiffness` times how far s is
// beyond [lo, hi].
struct OutputAdjoint {
  double slope = 0;
  double stiffness = 0;
  double lo = 0;
  double hi = 0;

  [[nodiscard]] GPUCOORD_INLINE bool is_idle() const { return slope == 0 && stiffness == 0; }
  [[nodiscard]] GPUCOORD_INLINE double slope_at(double s) const
  {
    return slope + stiffness * (s - lesser(greater(s, lo), hi));
  }
};

} // namespace gpucoord
