#include "graph/colvar.h"

#include "core/failure.h"

namespace gpucoord {

Field Field::of(const Chain &chain, int quantity)
{
  Field field;
  field.chain.add_from(chain, quantity);
  field.side[0] = chain.sites_of(quantity).sites;
  field.exclude_molecules = chain.sites_of(quantity).exclude_molecules;
  return field;
}

int Field::add_to(Chain &other) const
{
  if (is_order_parameter()) return other.add_from(chain, chain.size() - 1);
  if (distance || pairs || !periodic)
    throw Failure("distances, listed pairs and sums without images can't feed an order parameter");
  const int sites = other.add_sites(side[0], exclude_molecules);
  const int neighbors = within_one_side() ? sites : other.add_sites(side[1], exclude_molecules);
  return other.add_coordination(sites, neighbors, function);
}

std::vector<const SiteList *> Field::sides() const
{
  std::vector<const SiteList *> all = chain.sides();
  all.insert(all.end(), {&side[0], &side[1]});
  return all;
}

std::vector<SiteList *> Field::sides()
{
  std::vector<SiteList *> all = chain.sides();
  all.insert(all.end(), {&side[0], &side[1]});
  return all;
}

} // namespace gpucoord
