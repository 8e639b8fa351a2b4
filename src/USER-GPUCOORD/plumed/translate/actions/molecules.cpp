// The actions on molecules that have axes: MOLECULES with SMAC, and two that studies LOAD.
#include "gpucoord_translators.h"
#include "graph/reductions.h"
#include "input/expression.h"
#include "input/structure.h"
#include "ops/axis.h"
#include "ops/coordination.h"
#include "ops/map_expression.h"
#include "ops/pair_expression.h"
#include "ops/recast.h"
#include "ops/smac.h"
#include "plumed/translate/published.h"
#include "plumed/translate/switch.h"

namespace gpucoord {
namespace {

// The lists are of the sites, and of where their axes start and end.
int add_axes(Graph &graph, std::array<SiteList, 3> lists)
{
  std::vector<int> inputs;
  for (SiteList &list : lists) {
    merge_coinciding(list);
    require_distinct(list);
    inputs.push_back(graph.add_sites(list));
  }
  if (site_count(lists[1]) != site_count(lists[0]) || site_count(lists[2]) != site_count(lists[0]))
    throw Failure("its lists of atoms differ in length");
  return graph.add(Axis{}, inputs);
}

void append_site(SiteList &list, const SitePart &site)
{
  const auto is_atom = [](const SitePart &part) { return part.kind == SitePart::Kind::atoms; };
  if (!list.empty() && is_atom(list.back()) && is_atom(site))
    add_id(list.back().ids, site.ids[0].first);
  else
    list.push_back(site);
}

TranslatedAction molecules_with_axes(PlumedSource &source)
{
  std::array<SiteList, 3> lists;
  for (const auto &[key, entries] : source.in.numbered_lists("MOL")) {
    const SiteList &listed = source.lists[key] = source.sites.resolve(entries);
    const SiteList atoms = single_sites(listed);
    if (atoms.size() != 2 && atoms.size() != 3) throw Failure("we take molecules of 2 or 3 atoms");
    append_site(lists[0], atoms.size() == 3 ? atoms[2] : source.sites.midpoint(listed));
    append_site(lists[1], atoms[0]);
    append_site(lists[2], atoms[1]);
  }
  if (lists[0].empty()) throw Failure("we take it only with MOL1");
  const int axes = add_axes(source.graph, std::move(lists));
  return without_reductions(source.values_of(axes, {axes}));
}

TorsionKernel read_kernel(const std::string &definition, PlumedOracle &oracle)
{
  PlumedKeywords in(split_words(definition), oracle);
  const bool is_triangular = in.flag("TRIANGULAR");
  if (!is_triangular && !in.flag("GAUSSIAN"))
    throw Failure("we take GAUSSIAN and TRIANGULAR kernels");
  const TorsionKernel kernel{in.required_number("CENTER"), in.required_number("SIGMA"),
                             in.number("HEIGHT").value_or(1), is_triangular ? 1.0 : 0.0};
  in.finish();
  return kernel;
}

TranslatedAction crystallinity(PlumedSource &source)
{
  const bool has_two = !source.action.value("SPECIESA").empty();
  const SiteInput sites = source.labelled(has_two ? "SPECIESA" : "SPECIES", {"MOLECULES"});
  const SiteInput neighbors = has_two ? source.labelled("SPECIESB", {"MOLECULES"}) : sites;
  Smac smac{translate_action_switch(source.in, source.oracle), {}, reduction_named("morethan")};
  while (const auto definition = source.in.text("KERNEL" + std::to_string(smac.kernels.size() + 1)))
    smac.kernels.push_back(read_kernel(*definition, source.oracle));
  smac.enough.threshold =
      translate_threshold(source.in.required_text("SWITCH_COORD"), 1, source.oracle);
  const BondSumEnding end{false,
                          true,
                          {"MEAN", "MORE_THAN", "LESS_THAN", "MIN", "BETWEEN", "HISTOGRAM",
                           "MOMENTS", "LOWEST", "HIGHEST"}};
  return end(source, source.graph.add(smac, {sites.node, neighbors.node}), sites);
}

TranslatedAction orientational_entropy(PlumedSource &source)
{
  PlumedKeywords &in = source.in;
  skip_neighbor_list(in);
  const std::vector<double> sigma = in.numbers("SIGMA");
  const std::vector<double> points = in.numbers("NHIST");
  if (sigma.size() != 2 || (points.size() != 2 && !points.empty()))
    throw Failure("SIGMA and NHIST need two numbers each");
  const auto points_along = [&](int k) {
    return points.empty() ? std::nullopt : std::optional(points[k]);
  };
  PairEntropy entropy{radial_histogram(in.number("MAXR").value_or(1), sigma[0], points_along(0),
                                       sigmas_of_orientations)};
  entropy.histogram.cosine = cosine_axis(sigma[1], points_along(1), in.flag("UP_DOWN_SYMMETRY"));
  to_md_lengths(entropy, source.oracle.length_unit());
  const int axes = add_axes(source.graph, {source.list("CENTER", true), source.list("START", true),
                                           source.list("END", true)});
  TranslatedAction translation =
      from_plugin({source.graph.up_to(source.graph.add(entropy, {axes})), reduction_named("mean")});
  translation.lists_run_together = true;
  return translation;
}

// The mean over near pairs of the angle between their axes, folded smoothly about 1.85.
TranslatedAction mean_angle(PlumedSource &source)
{
  constexpr double fold = 1.85;
  constexpr double sharpness = 20;
  source.in.flag("LOW_COMM");
  const bool is_open = source.in.flag("NOPBC");
  std::array<SiteList, 3> lists = {source.list("CENTER", true), source.list("START", true),
                                   source.list("END", true)};
  if (is_open) {
    lists[2] = source.sites.nearest_images(lists[2], lists[1]);
    for (int k = 0; k < 2; ++k) lists[k] = source.sites.in_their_images(lists[k], false);
  }
  Graph &graph = source.graph;
  const int axes = add_axes(graph, std::move(lists));
  const Switch near =
      Switch::step(source.in.number("RCUT").value_or(1) * source.oracle.length_unit());

  // One of the two axes is taken backwards.
  const Expression angle = call("acos", -1.0 * Expression{"cosij", {}});
  const Expression folded =
      0.5 * ((number_of(M_PI) - 2.0 * angle) * call("tanh", sharpness * (angle - number_of(fold))) +
             number_of(M_PI));
  const int sum =
      graph.add(PairExpression{formula_of(folded, names_of_pair({}), "the folded angle"), near, 0},
                {axes, axes});
  const int count = graph.add(Coordination{near}, {graph.traits(axes).sites});
  const Expression mean = Expression{"x", {}} / Expression{"max", {{"n", {}}, number_of(1)}};
  const int means =
      graph.add(MapExpression{formula_of(mean, {{"x", "n"}, {}}, "x/max(n,1)")}, {sum, sum, count});
  Colvar colvar{graph.up_to(graph.add(ValuesAsWeights{}, {means, count})), reduction_named("mean")};
  colvar.images = is_open ? Images::none : Images::all;
  TranslatedAction translation = from_plugin(colvar);
  translation.lists_run_together = true;
  return translation;
}

} // namespace

Translators actions::molecules()
{
  return {{{"MOLECULES"}, molecules_with_axes, false},
          {{"SMAC"}, crystallinity},
          {{"PAIR_ORIENTATIONAL_ENTROPY"}, orientational_entropy},
          {{"MANY_ANGLE"}, mean_angle}};
}

} // namespace gpucoord
