#include "colvar/traits.h"

#include <algorithm>

namespace gpucoord {
namespace {

// Without a cutoff, some images are always left out. These count for little.
constexpr double negligible_bond = 0.01;

bool is_step(const Switch &function)
{
  return function.tied() == sharp_cutoff(function.cutoff).tied();
}

bool is_step(const Reduction &count)
{
  using Kind = Reduction::Kind;
  return (count.kind == Kind::lessthan || count.kind == Kind::morethan) && is_step(count.threshold);
}

// Which numbers of a quantity change smoothly as the atoms move.
struct Slopes {
  bool of_values = false;
  bool of_weights = false;
};

bool sums_have_slope(const BondSum &bonds, Slopes of_sites, const std::vector<Slopes> &earlier)
{
  const auto has_slope = [&](const Shell &shell) {
    const Slopes neighbors = earlier[shell.neighbors];
    if (std::holds_alternative<NeighborCount>(shell.evaluator)) return neighbors.of_weights;
    return !std::holds_alternative<Local>(shell.evaluator) || neighbors.of_weights ||
           neighbors.of_values || of_sites.of_values;
  };
  return !is_step(bonds.function) ||
         std::any_of(bonds.shells.begin(), bonds.shells.end(), has_slope);
}

Slopes slopes_of(const Quantity &quantity, const std::vector<Slopes> &earlier)
{
  Slopes slopes = quantity.source >= 0 ? earlier[quantity.source] : Slopes{};
  if (const auto *bonds = std::get_if<BondSum>(&quantity.operation))
    slopes.of_values = sums_have_slope(*bonds, slopes, earlier);
  if (const auto *region = std::get_if<Region>(&quantity.operation))
    for (const std::optional<Reduction> &bound : region->bound)
      if (bound && !is_step(*bound)) slopes.of_weights = true;
  const auto *filter = std::get_if<Filter>(&quantity.operation);
  if (filter != nullptr && !is_step(filter->bound) && earlier[filter->judge].of_values)
    slopes.of_weights = true;
  const auto *cluster = std::get_if<Cluster>(&quantity.operation);
  return cluster != nullptr && cluster->counts_sites ? Slopes{} : slopes;
}

} // namespace

bool has_slope(const Colvar &colvar)
{
  const Field &field = colvar.field;
  if (!field.is_order_parameter())
    return (field.distance || !is_step(field.function)) && !is_step(colvar.reduction);
  std::vector<Slopes> slopes;
  slopes.reserve(field.chain.size());
  for (int k = 0; k < field.chain.size(); ++k) slopes.push_back(slopes_of(field.chain[k], slopes));
  return slopes.back().of_weights || (slopes.back().of_values && !is_step(colvar.reduction));
}

double bond_reach(const Chain &chain)
{
  double reach = 0;
  for (int k = 0; k < chain.size(); ++k) {
    const auto *bonds = std::get_if<BondSum>(&chain[k].operation);
    if (bonds == nullptr || std::holds_alternative<NeighborCount>(bonds->shells.front().evaluator))
      continue;
    Switch function = bonds->function;
    if (function.cutoff == no_cutoff) function.cutoff = function.cutoff_for(negligible_bond);
    reach = std::max(reach, function.reach());
  }
  return reach;
}

} // namespace gpucoord
