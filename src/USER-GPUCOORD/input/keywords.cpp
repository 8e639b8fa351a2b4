#include "input/keywords.h"

#include "core/failure.h"
#include "input/function_keywords.h"
#include "input/pair_file.h"
#include "input/shared_keywords.h"

namespace gpucoord {

Colvar parse_coordination(const std::string &group, Arguments in, const FindField &find)
{
  SharedParser shared(in, group, find);
  SwitchParser function(in);
  std::string pair_file;
  while (!in.done()) {
    const std::string key = in.keyword();
    if (key == "pairs")
      pair_file = in.word(key);
    else if (!function.read(key))
      shared.read(key);
  }
  for (const char *other : {"group", "point"}) in.forbid_together(other, "pairs");
  for (const char *other : {"ids1", "ids2", "sites", "neighbors", "filter", "slab", "sphere"})
    in.forbid_together("pairs", other);
  if (shared.asks_for_chain()) {
    const int sites = shared.add_sites();
    const int neighbors = shared.add_neighbors();
    const int counts = shared.chain.add_coordination(sites, neighbors, function.finish());
    return shared.colvar_of(shared.weigh_sites(counts));
  }

  Field &field = shared.colvar.field;
  SiteParser &sites = shared.sites;
  const bool reduced = shared.colvar.reduction.kind != Reduction::Kind::sum;
  if (in.saw("pairs") && (sites.is_centred(0) || sites.is_centred(1) || reduced))
    throw Failure(std::string("'pairs' can't be combined with ") +
                  (reduced ? "'reduce'" : "'center'"));
  sites.settle_neighbors();
  if (sites.side[0].kind == SitePart::Kind::centre && reduced)
    throw Failure("'reduce' needs group1 to be atoms, not a 'center'");
  field.function = function.finish();
  if (!pair_file.empty()) {
    field.pairs = std::make_shared<PairList>(read_pair_file(pair_file));
    for (const std::int64_t id : field.pairs->ids) add_id(sites.side[0].ids, id);
  }
  sites.finish(field, sites.has_second());
  return shared.colvar;
}

Colvar parse_distance(const std::string &group, Arguments in)
{
  Colvar colvar;
  colvar.field.distance = -1;
  SiteParser sites(in, group);
  sites.side[1].group = in.word("group2");
  while (!in.done()) {
    const std::string key = in.keyword();
    if (key == "component")
      colvar.field.distance = static_cast<int>(in.choice(key, {"x", "y", "z"}));
    else if (key == "reduce")
      colvar.reduction = parse_reduction(in);
    else if (key == "device")
      colvar.device = parse_device(in);
    else if (!sites.read(key))
      throw Failure("unknown keyword '" + key + "'");
  }
  const bool one_group = sites.side[1].group == "NULL";
  if (one_group && (!in.saw("reduce") || in.saw("ids2")))
    throw Failure("a group2 of NULL needs 'reduce', and takes no 'ids2'");
  if (in.saw("reduce")) {
    for (const char *other : {"component", "weight", "whole"}) in.forbid_together("reduce", other);
    colvar.reduction.over_pairs = true;
    sites.finish(colvar.field, !one_group);
    return colvar;
  }
  for (int s = 0; s < 2; ++s) sites.centre_side(s, false);
  sites.finish(colvar.field, true);
  // A separation points to the row, and a component is of the second centre less the first.
  std::swap(colvar.field.side[0], colvar.field.side[1]);
  return colvar;
}

} // namespace gpucoord
