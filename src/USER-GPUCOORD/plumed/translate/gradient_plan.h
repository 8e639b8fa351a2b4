// Some actions read the products of their arguments' gradients. For those, a stand-in gets a short
// gradient with the same products: it depends, with slopes that we supply, on the positions of a
// few atoms.
//
// On the atoms that PLUMED's own variables have, the slopes are the true ones. All other atoms are
// summed up in a Cholesky factor of their products, which a few further atoms carry.
#pragma once

#include "plumed/translate/stand_ins.h"

namespace gpucoord {

struct GradientPlan {
  std::int64_t stride = 0;         // The products are read on multiples of this.
  std::vector<std::size_t> feeds;  // Those that have such a gradient.
  std::vector<std::int64_t> atoms; // The shared ones in rising order, and then the carriers.
  std::size_t shared = 0;

  // Term k is of coordinate k % 3 of atom k / 3.
  [[nodiscard]] std::size_t terms() const { return 3 * shared + feeds.size(); }
  [[nodiscard]] bool is_due(std::int64_t step) const
  {
    return !feeds.empty() && step % stride == 0;
  }

  static std::string slope_name(std::size_t feed, std::size_t term)
  {
    return feed_name(feed) + std::to_string(term) + "_";
  }
  static std::string position_name(std::size_t atom)
  {
    return "_gpucoord_at" + std::to_string(atom) + "_";
  }

  // The keywords of a CUSTOM that adds such a gradient, and nothing else, to `value`.
  [[nodiscard]] Words function_of(const std::string &value, std::size_t feed) const;
};

// By the action's index, for those that are simple enough for us to tell.
using AtomsOfActions = std::map<std::size_t, std::vector<std::int64_t>>;
std::optional<std::vector<std::int64_t>> atoms_of(const PlumedAction &action, PlumedSites &sites,
                                                  PlumedOracle &oracle, int replica);

// Throws if the products can't be given.
GradientPlan plan_gradients(const StandIns &stand_ins, const AtomsOfActions &known);

} // namespace gpucoord
