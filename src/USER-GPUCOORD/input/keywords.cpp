#include "input/keywords.h"

#include "core/failure.h"
#include "input/function_keywords.h"
#include "input/pair_file.h"
#include "ops/coordination.h"

namespace gpucoord {

Colvar parse_coordination(const std::string &group, Arguments in, const FindGraph &find)
{
  SharedParser shared(in, group, find);
  SwitchParser function(in);
  shared.read_all(
      [&](const std::string &key) { return shared.read_pair_file(key) || function.read(key); });
  return finish_coordination(in, shared, [&] { return function.finish(); });
}

Colvar finish_coordination(const Arguments &in, SharedParser &shared,
                           const std::function<Switch()> &function)
{
  for (const char *other : {"group", "point"}) in.forbid_together(other, "pairs");
  for (const char *other : {"ids1", "ids2", "sites", "neighbors", "filter", "slab", "sphere"})
    in.forbid_together("pairs", other);
  if (shared.needs_other_nodes()) {
    const int sites = shared.add_sites();
    const int neighbors = shared.add_neighbors();
    const int counts = shared.graph.add(Coordination{function()}, {sites, neighbors});
    return shared.colvar_of(shared.weigh_sites(counts));
  }

  SiteParser &sites = shared.sites;
  const bool reduced = !shared.reduction.is("sum");
  if (in.saw("pairs") && (sites.is_centred(0) || sites.is_centred(1) || reduced))
    throw Failure(std::string("'pairs' can't be combined with ") +
                  (reduced ? "'reduce'" : "'center'"));
  sites.settle_neighbors();
  if (sites.side[0].kind == SitePart::Kind::centre && reduced)
    throw Failure("'reduce' needs group1 to be atoms, not a 'center'");
  const Switch finished = function();
  Sides sides = sites.finish(sites.has_second());
  if (!shared.pair_file.empty()) {
    sides.pairing.listed = std::make_shared<PairList>(read_pair_file(shared.pair_file));
    for (const std::int64_t id : sides.pairing.listed->ids) add_id(sides.side[0][0].ids, id);
  }
  return shared.with_settings(coordination_of(sides, finished));
}

Colvar parse_distance(const std::string &group, Arguments in, const FindGraph & /*find*/)
{
  int component = -1;
  Reduction reduction;
  Device device = Device::automatic;
  SiteParser sites(in, group);
  sites.side[1].group = in.word("group2");
  while (!in.done()) {
    const std::string key = in.keyword();
    if (key == "component")
      component = static_cast<int>(in.choice(key, {"x", "y", "z"}));
    else if (key == "reduce")
      reduction = parse_reduction(in);
    else if (key == "device")
      device = parse_device(in);
    else if (!sites.read(key))
      throw Failure("unknown keyword '" + key + "'");
  }
  const bool one_group = sites.side[1].group == "NULL";
  if (one_group && (!in.saw("reduce") || in.saw("ids2")))
    throw Failure("a group2 of NULL needs 'reduce', and takes no 'ids2'");
  if (in.saw("reduce")) {
    for (const char *other : {"component", "weight", "whole"}) in.forbid_together("reduce", other);
    reduction.over_pairs = true;
  } else {
    for (int s = 0; s < 2; ++s) sites.centre_side(s, false);
  }
  Sides sides = sites.finish(!one_group);
  // A separation points to the row, and a component is of the second centre less the first.
  if (!reduction.over_pairs) std::swap(sides.side[0], sides.side[1]);
  Colvar colvar = distances_of(sides, component);
  colvar.reduction = reduction;
  colvar.device = device;
  return colvar;
}

} // namespace gpucoord
