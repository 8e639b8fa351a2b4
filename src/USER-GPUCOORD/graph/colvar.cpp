#include "graph/colvar.h"

#include "ops/coordination.h"
#include "ops/distance.h"

namespace gpucoord {
namespace {

template <class Operation> Colvar sum_over(const Sides &sides, Operation operation)
{
  Colvar colvar;
  std::vector<int> inputs;
  for (const SiteList &side : sides.side)
    if (inputs.empty() || !side.empty())
      inputs.push_back(colvar.graph.add_sites(side, sides.excludes_molecules));
  colvar.graph.add(std::move(operation), inputs);
  colvar.counts_pairs_once = sides.within_one_side();
  return colvar;
}

} // namespace

const SiteList *Colvar::partners() const
{
  const std::vector<int> &inputs = graph.inputs(graph.last());
  return is_plain() && inputs.size() > 1 ? &graph.sites_of(inputs[1]).list : nullptr;
}

bool Colvar::has_slope() const
{
  return traits().weights_have_slope || (traits().values_have_slope && !reduction.is_step());
}

Colvar coordination_of(const Sides &sides, const Switch &function)
{
  return sum_over(sides, Coordination{function, sides.pairing});
}
Colvar distances_of(const Sides &sides, int component)
{
  return sum_over(sides, Distance{component, sides.pairing});
}

} // namespace gpucoord
