#include "input/order_keywords.h"

#include "core/failure.h"
#include "graph/reductions.h"
#include "input/environment_keywords.h"
#include "input/function_keywords.h"
#include "input/shared_keywords.h"
#include "ops/alignment.h"
#include "ops/cluster.h"
#include "ops/cubic_harmonic.h"
#include "ops/filter.h"
#include "ops/local.h"
#include "ops/smac.h"
#include "ops/unit_vectors.h"

namespace gpucoord {
namespace {

// An order parameter that is made of a site's bonds.
class BondParser : public SharedParser {
public:
  BondParser(Arguments &arguments, const std::string &group, const FindGraph &find)
      : SharedParser(arguments, group, find), function(arguments)
  {
    reduction = reduction_named("mean");
  }

  void read_with_switch(
      const std::function<bool(const std::string &)> &read_own,
      const std::function<bool()> &read_repeated = [] { return false; })
  {
    read_all([&](const std::string &key) { return read_own(key) || function.read(key); },
             read_repeated);
  }

  // If it is `global`, the value is the length of the sites' mean vector.
  Colvar finish(int node, bool global = false)
  {
    node = weigh_sites(node);
    if (!global) return colvar_of(node);
    if (!reduction.is("mean")) throw Failure("'global yes' takes no reduction but the mean");
    return colvar_of(graph.add(Alignment{}, {node}));
  }

  SwitchParser function;
};

// Whether it leaves some weight on sites far from its threshold, so that none is absent.
bool has_tail(const Reduction &bound, bool inverted = false)
{
  if (bound.is("between")) return !bound.window.triangular;
  const bool keeps_high = bound.is("morethan") != inverted;
  return keeps_high ? bound.threshold.d0 == 0 : bound.threshold.cutoff == no_cutoff;
}

// The edge of a slab has faded within eight of its widths.
bool has_tail(const Region &region)
{
  const auto &[x, y, z, sphere] = region.bound;
  return sphere && has_tail(*sphere, region.outside) && (region.outside || !(x || y || z));
}

// A cluster joins all sites that aren't absent. Weights may have tails beside a filter that has
// none, which then chooses the sites. `ends_in_own_filter` is for the cluster's own keyword.
void require_absent_sites(const Graph &graph, int node, bool ends_in_own_filter)
{
  bool filter_has_tail = false;
  bool sphere_has_tail = false;
  bool region_ends = false;
  for (int k = node; !graph.inputs(k).empty(); k = graph.inputs(k)[0]) {
    if (graph.as<Cluster>(k) != nullptr) return;
    if (const auto *region = graph.as<Region>(k))
      (has_tail(*region) ? sphere_has_tail : region_ends) = true;
    const auto *filter = graph.as<Filter>(k);
    if (filter == nullptr) continue;
    if (!has_tail(filter->bound)) return;
    filter_has_tail = true;
    if (ends_in_own_filter) break;
  }
  const std::string where = ", here or in the compute that the weights come from";
  if (filter_has_tail)
    throw Failure("a cluster's filter must reach zero, or its tail would join all sites: give "
                  "morethan a 'd0' or lessthan a cutoff, as in { switch cubic d0 0.5 cutoff 0.7 }, "
                  "or make between 'triangular'" +
                  where);
  if (sphere_has_tail && !region_ends)
    throw Failure("a cluster's sphere must reach zero, or its tail would join all sites: give it a "
                  "cutoff, or with 'outside yes' a 'd0', as in { switch cubic d0 5 cutoff 7 }" +
                  where);
}

} // namespace

Colvar parse_steinhardt(const std::string &group, Arguments in, const FindGraph &find)
{
  BondParser bonds(in, group, find);
  int degree = 6;
  bool global = false;
  bonds.read_with_switch([&](const std::string &key) {
    if (key == "degree") degree = in.integer(key, 1, highest_degree);
    if (key == "global") global = in.yes_or_no(key);
    return key == "degree" || key == "global";
  });
  const int sites = bonds.add_sites();
  const int neighbors = bonds.add_neighbors();
  return bonds.finish(
      bonds.graph.add(Steinhardt{bonds.function.finish(), degree}, {sites, neighbors}), global);
}

Colvar parse_local(const std::string &group, Arguments in, const FindGraph &find)
{
  const bool dots = in.choice("the operation", {"average", "dot"}) == 1;
  const std::string source = in.compute_id("the compute after the operation");
  BondParser bonds(in, group, find);
  bool global = false;
  bonds.read_with_switch([&](const std::string &key) {
    if (key == "group" || key == "ids2" || key == "point")
      throw Failure("the neighbours need values too: give 'neighbors c_ID' for '" + key + "'");
    if (key == "global") global = in.yes_or_no(key);
    return key == "global";
  });
  std::vector<int> inputs{bonds.add_sites(source), bonds.add_neighbors()};
  const Switch function = bonds.function.finish();
  if (dots)
    for (int &input : inputs) input = bonds.graph.add(UnitVectors{}, {input});
  return bonds.finish(bonds.graph.add(LocalOrder{function, dots}, inputs), global);
}

Colvar parse_fccubic(const std::string &group, Arguments in, const FindGraph &find)
{
  BondParser bonds(in, group, find);
  double alpha = 3;
  Vec3d degrees{};
  bonds.read_with_switch([&](const std::string &key) {
    if (key == "alpha") alpha = in.number(key);
    if (key == "angles") degrees = {in.number(key), in.number(key), in.number(key)};
    return key == "alpha" || key == "angles";
  });
  if (alpha < 0 || alpha > 1e30) throw Failure("alpha must lie between 0 and 1e30");
  const Vec3d radians = degrees * (M_PI / 180);
  const int sites = bonds.add_sites();
  const int neighbors = bonds.add_neighbors();
  return bonds.finish(
      bonds.graph.add(CubicOrder{bonds.function.finish(), alpha, radians}, {sites, neighbors}));
}

Colvar parse_environment(const std::string &group, Arguments in, const FindGraph &find)
{
  BondParser bonds(in, group, find);
  EnvironmentParser environment(in);
  bonds.read_with_switch([&](const std::string &key) { return environment.read(key); });
  environment.finish();
  std::vector<int> inputs{bonds.add_sites()};
  for (const std::string &named : environment.groups) inputs.push_back(bonds.add_neighbors(named));
  if (environment.groups.empty()) inputs.push_back(bonds.add_neighbors());
  const Switch function =
      bonds.function.has_keywords() ? bonds.function.finish() : environment.default_switch();
  environment.require_reach(function);
  const EnvironmentSimilarity similarity{function, environment.references, environment.sigma,
                                         environment.sharpness};
  return bonds.finish(bonds.graph.add(similarity, inputs));
}

Colvar parse_smac(const std::string &group, Arguments in, const FindGraph &find)
{
  constexpr double radians = M_PI / 180;
  BondParser bonds(in, group, find);
  Smac smac;
  bonds.read_with_switch(
      [&](const std::string &key) {
        if (key == "morethan") smac.enough = parse_count(in, key, key);
        return key == "morethan" || bonds.read_axis(key);
      },
      [&] {
        if (!in.accept("kernel")) return false;
        smac.kernels.push_back({in.number("the kernel's angle") * radians,
                                in.positive("the kernel's width") * radians});
        return true;
      });
  if (smac.kernels.empty()) throw Failure("keyword 'kernel' is required");
  if (!in.saw("morethan")) throw Failure("keyword 'morethan' is required");
  const int sites = bonds.add_axes(bonds.add_sites(), "it");
  const int neighbors = bonds.add_axes(bonds.add_neighbors(), "it");
  smac.function = bonds.function.finish();
  return bonds.finish(bonds.graph.add(smac, {sites, neighbors}));
}

Colvar parse_cluster(const std::string &group, Arguments in, const FindGraph &find)
{
  SharedParser shared(in, group, find);
  Cluster cluster{0};
  std::string summed;
  bool counts_weights = false;
  shared.read_all([&](const std::string &key) {
    SharedParser::refuse_neighbors(key, "a cluster joins sites of one kind");
    if (key == "cutoff") cluster.cutoff = in.positive(key);
    if (key == "rank") cluster.rank = in.integer(key, 1, most_ranked_clusters);
    if (key == "of") summed = in.compute_id(key);
    if (key == "count") counts_weights = in.choice(key, {"sites", "weights"}) == 1;
    return key == "cutoff" || key == "rank" || key == "of" || key == "count";
  });
  if (!in.saw("cutoff")) throw Failure("keyword 'cutoff' is required");
  in.forbid_together("of", "count");
  if (counts_weights && in.saw("sites"))
    throw Failure("'count weights' takes its weights from 'filter', 'slab' or 'sphere', and not "
                  "from 'sites'");
  cluster.counts_sites = summed.empty() && !counts_weights;
  const int sites = shared.weigh_sites(shared.add_sites(summed));
  require_absent_sites(shared.graph, sites, in.saw("filter"));
  return shared.colvar_of(shared.graph.add(cluster, {sites}));
}

} // namespace gpucoord
