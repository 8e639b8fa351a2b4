// The one description of a collective variable, whichever input it came from.
#pragma once

#include "colvar/order/chain.h"
#include "colvar/pair_list.h"
#include "colvar/reductions/reduction.h"
#include "neighbor/site_list.h"

#include <memory>
#include <optional>

namespace gpucoord {

// Well above real use: published studies reach 595 variables.
constexpr std::size_t max_colvars = 10000;

enum class Path : std::uint8_t { automatic, tiles, points };
enum class Device : std::uint8_t { automatic, cpu, gpu, kokkos };

// A number for each site of the first side: the sum of an evaluator over its pairs.
struct Field {
  SiteList side[2];                      // Without a second side, the pairs are within the first.
  std::shared_ptr<const PairList> pairs; // If not null, only these pairs of the first side count.
  bool exclude_molecules = false;
  bool periodic = true;

  Switch function;
  std::optional<int> distance; // In place of the function: an axis, or -1 for the length.

  // If it isn't empty, its last quantity is the field, in place of all the above. The first side
  // then repeats that quantity's sites.
  Chain chain;

  bool mixed = false;
  Path path = Path::automatic;

  // The field of a quantity, with only what that is made from.
  static Field of(const Chain &chain, int quantity);

  // Returns the number of its quantity there. Throws unless it is a number for each site.
  int add_to(Chain &other) const;

  // Its own two, and those of its chain.
  [[nodiscard]] std::vector<const SiteList *> sides() const;
  std::vector<SiteList *> sides();

  [[nodiscard]] bool is_order_parameter() const { return !chain.empty(); }
  [[nodiscard]] bool within_one_side() const { return side[1].empty(); }
  [[nodiscard]] double cutoff() const
  {
    return is_order_parameter() ? chain.cutoff() : distance ? no_cutoff : function.reach();
  }
};

struct Colvar {
  Field field;
  Reduction reduction;
  Device device = Device::automatic;
  bool per_site = false; // Whether the field itself will be asked for.
};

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
