// The actions that choose among another's sites: regions, filters and clusters.
#include "core/failure.h"
#include "gpucoord_translators.h"
#include "graph/reductions.h"
#include "ops/cluster.h"
#include "ops/coordination.h"
#include "ops/filter.h"
#include "ops/region.h"
#include "plumed/translate/reductions.h"
#include "plumed/translate/switch.h"

namespace gpucoord {
namespace {

using Weights = SiteValues::Weights;

Reduction threshold(std::string_view name, const Switch &function)
{
  Reduction bound = reduction_named(name);
  bound.threshold = function;
  return bound;
}

void read_slabs(PlumedSource &source, bool triangular, Region &region)
{
  const double unit = source.oracle.length_unit();
  const double width = source.in.required_number("SIGMA") * unit;
  if (width <= 0) throw Failure("SIGMA must be positive");
  for (int axis = 0; axis < 3; ++axis) {
    const std::string name(1, "XYZ"[axis]);
    const double lower = source.in.number(name + "LOWER").value_or(0) * unit;
    const double upper = source.in.number(name + "UPPER").value_or(0) * unit;
    if (lower == 0 && upper == 0) continue;
    if (lower >= upper) throw Failure(name + "LOWER must be below " + name + "UPPER");
    Reduction &bound = region.bound[axis].emplace(reduction_named("between"));
    bound.window = {lower, upper, width, triangular};
  }
  if (!region.bound[0] && !region.bound[1] && !region.bound[2])
    throw Failure("it has no bound on x, y or z");
}

Reduction read_filter_bound(PlumedSource &source)
{
  PlumedKeywords &in = source.in;
  if (source.action.name != "MFILTER_BETWEEN") {
    SwitchDefaults defaults;
    defaults.is_of_length = false;
    return threshold(source.action.name == "MFILTER_MORE" ? "morethan" : "lessthan",
                     translate_action_switch(in, source.oracle, defaults));
  }
  if (const auto bead = in.text("BEAD")) return translate_window(*bead, source.oracle);
  const auto word = [](const char *key, double value) {
    return key + exact_text(with_six_digits(value));
  };
  return translate_window("GAUSSIAN" + word(" LOWER=", in.required_number("LOWER")) +
                              word(" UPPER=", in.required_number("UPPER")) +
                              word(" SMEAR=", in.number("SMEAR").value_or(0.5)),
                          source.oracle);
}

// PLUMED links two sites unless its switching function has fallen below this.
constexpr double least_contact = std::numeric_limits<double>::epsilon();

// By PLUMED's own function, whose rounding decides where a long tail ends.
double link_cutoff(const std::string &definition, const Switch &function, PlumedOracle &oracle)
{
  if (function.shape.kind == SwitchKind::custom)
    throw Failure("a CUSTOM switch may rise again, and we link all sites within one distance");
  constexpr int sections = 32;
  const double unit = oracle.length_unit();
  double linked = 0;
  double apart = std::min(function.cutoff, function.cutoff_for(least_contact / 1000)) / unit;
  while (apart - linked > 1e-12 * apart) {
    std::vector<double> distances(sections - 1);
    for (int k = 1; k < sections; ++k) distances[k - 1] = linked + (apart - linked) * k / sections;
    const std::vector<double> values =
        oracle.switch_values("SWITCH={" + plain_definition(definition) + "}", distances);
    std::size_t k = 0;
    for (; k < values.size() && values[k] >= least_contact; ++k) linked = distances[k];
    if (k < values.size()) apart = distances[k];
    if (linked == 0) break;
  }
  if (linked == 0 || !std::isfinite(apart)) throw Failure("we find no range for its SWITCH");
  return apart * unit;
}

TranslatedAction without_reductions(SiteValues values)
{
  TranslatedAction translation;
  translation.site_values = std::move(values);
  return translation;
}

TranslatedAction density(PlumedSource &source)
{
  if (source.takes_labels()) throw Failure("we take it only of a list of atoms");
  const SiteInput atoms = source.atoms_or_labelled("SPECIES");
  return without_reductions(source.values_of(atoms.node, atoms));
}

TranslatedAction region(PlumedSource &source)
{
  PlumedKeywords &in = source.in;
  const SiteInput data = source.labelled("DATA");
  Region region;
  SiteList origin = source.list("ATOM", true);
  if (site_count(origin) != 1) throw Failure("ATOM must be one atom");
  merge_coinciding(origin);
  region.outside = in.flag("OUTSIDE");
  const std::string kernel = in.text("KERNEL").value_or("gaussian");
  if (kernel != "gaussian" && kernel != "triangular")
    throw Failure("KERNEL must be gaussian or triangular");
  if (source.action.name == "AROUND")
    read_slabs(source, kernel == "triangular", region);
  else
    region.bound[3] =
        threshold("lessthan", translate_switch(in.required_text("RADIUS"),
                                               source.oracle.length_unit(), source.oracle));
  SiteValues values =
      source.values_of(source.graph.add(region, {data.node, source.graph.add_sites(origin)}), data);
  values.weights = Weights::smooth;
  if (data.label->action != "DENSITY")
    return source.reduce(std::move(values), {"VMEAN", "MEAN", "LESS_THAN", "MORE_THAN", "BETWEEN",
                                             "HISTOGRAM", "SUM"});
  source.leave_to_2_10("a region of a DENSITY is a vector, and not its sum");
  TranslatedAction translation = without_reductions(values);
  translation.values = {{"", {Colvar{values.graph}}}};
  return translation;
}

TranslatedAction filter(PlumedSource &source)
{
  const SiteInput data = source.labelled("DATA");
  if (data.label->action == "DENSITY") throw Failure("a DENSITY has no values to filter");
  source.leave_to_2_10("a filter gives only its weights");
  const Reduction bound = read_filter_bound(source);
  if (data.label->may_be_negative) require_same_below_zero(bound);
  SiteValues values =
      source.values_of(source.graph.add(Filter{bound}, {data.node, data.node}), data);
  values.weights = Weights::smooth;
  return source.reduce(std::move(values),
                       {"VMEAN", "MEAN", "MOMENTS", "MIN", "MAX", "ALT_MIN", "LOWEST", "HIGHEST"});
}

TranslatedAction contact_matrix(PlumedSource &source)
{
  source.in.flag("HIGHMEM");
  const SiteInput nodes = source.atoms_or_labelled("ATOMS");
  const std::string definition = source.in.required_text("SWITCH");
  const Switch function = translate_switch(definition, source.oracle.length_unit(), source.oracle);
  // A plain atom's property is the sum of its row.
  const int properties = nodes.label != nullptr
                             ? nodes.node
                             : source.graph.add(Coordination{function, {}, true}, {nodes.node});
  SiteValues values = source.values_of(properties, nodes);
  values.link_cutoff = link_cutoff(definition, function, source.oracle);
  return without_reductions(std::move(values));
}

TranslatedAction clustering(PlumedSource &source)
{
  source.in.number("MAXCONNECT");
  const SiteInput matrix = source.labelled("MATRIX", {"CONTACT_MATRIX"});
  SiteValues values = source.values_of(matrix.node, matrix);
  values.link_cutoff = matrix.label->link_cutoff;
  return without_reductions(std::move(values));
}

TranslatedAction cluster(PlumedSource &source)
{
  const SiteInput nodes = source.labelled("CLUSTERS", {"DFSCLUSTERING"});
  const bool counts_sites = source.action.name == "CLUSTER_NATOMS";
  const double rank = source.in.number("CLUSTER").value_or(1);
  const auto most = std::min<std::int64_t>(site_count(source.graph.sites_of(nodes.node).list),
                                           most_ranked_clusters);
  if (rank < 1 || rank > static_cast<double>(most) || rank != std::floor(rank))
    throw Failure("we take CLUSTER from 1 to " + std::to_string(most));
  const Cluster choice{nodes.label->link_cutoff, static_cast<int>(rank), counts_sites, true};
  const int members =
      source.graph.add(choice, {counts_sites ? source.without_values(nodes) : nodes.node});
  SiteValues values = source.values_of(members, nodes);
  values.problem = "which we give only as reductions";
  if (!counts_sites)
    return source.reduce(std::move(values),
                         {"MEAN", "MORE_THAN", "LESS_THAN", "VMEAN", "VSUM", "BETWEEN", "HISTOGRAM",
                          "MOMENTS", "ALT_MIN", "MIN", "MAX", "SUM", "LOWEST", "HIGHEST"});
  TranslatedAction translation = without_reductions(values);
  translation.values = {{"", {Colvar{values.graph}}}};
  translation.remark = "is a whole number, so a bias on it gives no force";
  return translation;
}

} // namespace

Translators actions::selections()
{
  return {{{"DENSITY"}, density, false},
          {{"AROUND", "INSPHERE"}, region, false},
          {{"MFILTER_BETWEEN", "MFILTER_LESS", "MFILTER_MORE"}, filter, false},
          {{"CONTACT_MATRIX"}, contact_matrix},
          {{"DFSCLUSTERING"}, clustering},
          {{"CLUSTER_NATOMS", "CLUSTER_PROPERTIES"}, cluster}};
}

} // namespace gpucoord
