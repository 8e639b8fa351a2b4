// CONTACT_MATRIX, and the actions that find and measure its clusters.
#include "gpucoord_translators.h"
#include "graph/reductions.h"
#include "ops/cluster.h"
#include "ops/cluster_totals.h"
#include "ops/coordination.h"
#include "ops/counted.h"
#include "ops/recast.h"
#include "plumed/translate/matrices.h"
#include "plumed/translate/switch.h"

namespace gpucoord {
namespace {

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

TranslatedAction contact_matrix(PlumedSource &source)
{
  if (source.action.value("ATOMS").empty() && source.oracle.is_2_10_or_later())
    return matrix_of_groups(source);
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

int add_labels(PlumedSource &source, const SiteInput &nodes, double cutoff)
{
  return source.graph.add(Cluster{cutoff, 1, false, true, true}, {source.without_values(nodes)});
}

TranslatedAction clustering(PlumedSource &source)
{
  source.in.number("MAXCONNECT");
  const SiteInput links =
      source.labelled(source.action.value("ARG").empty() ? "MATRIX" : "ARG", {"CONTACT_MATRIX"});
  SiteValues values = source.values_of(links.node, links);
  values.link_cutoff = links.label->link_cutoff;
  if (const std::optional<SiteMatrix> &matrix = links.label->matrix) {
    if (matrix->definition.empty() || !matrix->function || matrix->mask ||
        !have_same_sites(matrix->sites[0], matrix->sites[1]))
      throw Failure("we take clusters only of a plain CONTACT_MATRIX of one GROUP, with SWITCH");
    values.link_cutoff = link_cutoff(matrix->definition, *matrix->function, source.oracle);
  }
  if (source.oracle.is_2_10_or_later())
    values.vector = source.graph.up_to(source.graph.add(
        ClusterTotals{ClusterTotals::Gives::ranks},
        {source.without_values(links), add_labels(source, links, values.link_cutoff)}));
  return without_reductions(std::move(values));
}

// From PLUMED 2.10 on, a keyword names the values.
int values_for_clusters(PlumedSource &source, const SiteInput &nodes, const std::string &key)
{
  const auto label = source.oracle.is_2_10_or_later() ? source.in.text(key) : std::nullopt;
  if (!label) return nodes.node;
  const int vector = source.vector_argument(*label);
  if (source.graph.traits(vector).sites != source.graph.traits(nodes.node).sites)
    throw Failure("its " + key + " is on other sites than its clusters");
  return vector;
}

TranslatedAction cluster(PlumedSource &source)
{
  const SiteInput nodes = source.labelled("CLUSTERS", {"DFSCLUSTERING"});
  const bool counts_sites = source.action.name != "CLUSTER_PROPERTIES";
  const Cluster choice{nodes.label->link_cutoff, read_cluster_rank(source, nodes), counts_sites,
                       true};
  const int members =
      source.graph.add(choice, {counts_sites ? source.without_values(nodes)
                                             : values_for_clusters(source, nodes, "ARG")});
  if (source.action.name == "CLUSTER_WEIGHTS")
    return source.as_vector(source.graph.add(WeightsAsValues{}, {members}));

  SiteValues values = source.values_of(members, nodes);
  values.problem = "which we give only as reductions";
  values.can_be_dumped = !counts_sites && values.weights == SiteValues::Weights::none;
  if (!counts_sites)
    return source.reduce(std::move(values),
                         {"MEAN", "MORE_THAN", "LESS_THAN", "VMEAN", "VSUM", "BETWEEN", "HISTOGRAM",
                          "MOMENTS", "ALT_MIN", "MIN", "MAX", "SUM", "LOWEST", "HIGHEST"});
  TranslatedAction translation = without_reductions(values);
  translation.values = {{"", {Colvar{values.graph}}}};
  translation.remark = "is a whole number, so a bias on it gives no force";
  return translation;
}

TranslatedAction distribution(PlumedSource &source)
{
  using Gives = ClusterTotals::Gives;
  const SiteInput nodes = source.labelled("CLUSTERS", {"DFSCLUSTERING"});
  const bool is_2_10 = source.oracle.is_2_10_or_later();
  int summed = is_2_10 && source.action.value("WEIGHTS").empty()
                   ? source.without_values(nodes)
                   : values_for_clusters(source, nodes, "WEIGHTS");
  if (const auto transform = is_2_10 ? std::nullopt : source.in.text("TRANSFORM");
      transform && *transform != "none") {
    Reduction bound =
        reduction_named(source.in.flag("INVERSE_TRANSFORM") ? "lessthan" : "morethan");
    bound.threshold = translate_threshold(*transform, 1, source.oracle);
    summed = source.graph.add(Counted{bound}, {summed});
  }
  const int sums = source.graph.add(ClusterTotals{is_2_10 ? Gives::sums_and_zeros : Gives::sums},
                                    {summed, add_labels(source, nodes, nodes.label->link_cutoff)});
  SiteValues values = source.values_of(sums, nodes);
  values.weights = SiteValues::Weights::none;
  values.problem = "which we give only as reductions";
  return source.reduce(std::move(values),
                       {"MORE_THAN", "LESS_THAN", "BETWEEN", "HISTOGRAM", "ALT_MIN", "MIN", "MAX"});
}

} // namespace

Translators actions::clusters()
{
  return {{{"CONTACT_MATRIX"}, contact_matrix},
          {{"DFSCLUSTERING"}, clustering},
          {{"CLUSTER_NATOMS", "CLUSTER_PROPERTIES", "CLUSTER_WEIGHTS"}, cluster},
          {{"CLUSTER_DISTRIBUTION"}, distribution}};
}

} // namespace gpucoord
