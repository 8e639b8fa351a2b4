// The actions that add up a function of the distance: COORDINATION, DHENERGY and BRIDGE.
#include "ops/coordination.h"
#include "core/failure.h"
#include "gpucoord_translators.h"
#include "input/expression.h"
#include "ops/constants.h"
#include "ops/recast.h"
#include "plumed/translate/switch.h"

#include <algorithm>

namespace gpucoord {
namespace {

using Kind = SitePart::Kind;

Colvar listed_pairs(Sides sides, const Switch &function,
                    std::vector<std::array<std::int64_t, 2>> ends, const PlumedAction &action)
{
  std::sort(ends.begin(), ends.end());
  const auto list = std::make_shared<PairList>();
  list->file = action.title();
  sides.side[0] = {SitePart{}};
  for (std::size_t k = 0; k < ends.size(); ++k) {
    if (k > 0 && ends[k][0] == ends[k - 1][0]) continue;
    list->ids.push_back(ends[k][0]);
    list->first.push_back(static_cast<std::int64_t>(k));
    add_id(sides.side[0][0].ids, ends[k][0]);
  }
  list->first.push_back(static_cast<std::int64_t>(ends.size()));
  list->first_line.assign(list->ids.size(), action.line);
  for (const auto &end : ends)
    list->partner.push_back(static_cast<int>(
        std::lower_bound(list->ids.begin(), list->ids.end(), end[1]) - list->ids.begin()));
  sides.pairing.listed = list;
  return coordination_of(sides, function);
}

// The pairs of atoms make one term, and each virtual atom makes one with its partners.
std::vector<Colvar> paired_terms(Sides sides, const Switch &function, const PlumedAction &action)
{
  const SiteList singles[2] = {single_sites(std::exchange(sides.side[0], {})),
                               single_sites(std::exchange(sides.side[1], {}))};
  if (singles[0].size() != singles[1].size()) throw Failure("PAIR needs two groups of one size");
  std::vector<std::array<std::int64_t, 2>> ends; // Each pair of atoms, from both ends.
  std::map<SitePart, SiteList> partners;
  for (std::size_t k = 0; k < singles[0].size(); ++k) {
    const SitePart &a = singles[0][k];
    const SitePart &b = singles[1][k];
    if (a.kind != Kind::atoms)
      partners[a].push_back(b);
    else if (b.kind != Kind::atoms)
      partners[b].push_back(a);
    else if (const std::int64_t i = a.ids[0].first, j = b.ids[0].first; i != j)
      ends.insert(ends.end(), {{i, j}, {j, i}});
  }
  std::vector<Colvar> terms;
  if (!ends.empty()) terms.push_back(listed_pairs(sides, function, std::move(ends), action));
  for (const auto &[site, others] : partners) {
    sides.side[0] = {site};
    sides.side[1] = others;
    terms.push_back(coordination_of(sides, function));
  }
  if (terms.empty()) throw Failure("each of its atoms is paired with itself");
  return terms;
}

// We count the pairs within NL_CUTOFF on every step, where PLUMED finds them every NL_STRIDE.
std::string cut_at_list(PlumedSource &source, Switch &function)
{
  const bool has_cells = source.in.flag("NLISTCELLS") && source.action.has({"NL_CUTOFF="});
  if (!source.in.flag("NLIST") && !has_cells) return "";
  const double cutoff = source.in.required_number("NL_CUTOFF") * source.oracle.length_unit();
  const double stride = source.in.required_number("NL_STRIDE");
  if (cutoff <= 0 || stride < 1) throw Failure("NL_CUTOFF and NL_STRIDE must be positive");
  if (cutoff >= function.cutoff) return "";
  const double rest =
      switch_value(function, function.shape.is_of_square ? cutoff * cutoff : cutoff);
  function.cutoff = cutoff;
  return "is cut at NL_CUTOFF, where s is " + format_number(rest) + ", as if NL_STRIDE were 1";
}

TranslatedAction sum_over_pairs(PlumedSource &source)
{
  SwitchDefaults defaults;
  if (source.action.name == "CUDACOORDINATION") {
    source.in.number("THREADS");
    defaults.d_max = source.in.number("D_MAX");
    if (defaults.d_max == 0.0) defaults.d_max.reset();
  }
  const Sides sides = source.sides("GROUPA", "GROUPA", "GROUPB");
  Switch function = translate_action_switch(source.in, source.oracle, defaults);
  TranslatedAction translation;
  translation.remark = cut_at_list(source, function);
  const bool paired = source.in.flag("PAIR") && !sides.within_one_side();
  translation.lists_run_together = paired;
  translation.values = {{"", paired ? paired_terms(sides, function, source.action)
                                    : std::vector{coordination_of(sides, function)}}};
  return translation;
}

int add_charges(PlumedSource &source, int sites, const std::string &key,
                const std::vector<double> &by_id)
{
  Constants charges;
  for (const SitePart &site : single_sites(source.lists.at(key))) {
    if (site.kind != Kind::atoms) throw Failure("we take it only of real atoms");
    charges.values.push_back(by_id.at(site.ids[0].first - 1));
  }
  return source.graph.add(std::move(charges), {sites});
}

// Debye and Hueckel's screened energy.
TranslatedAction screened_energy(PlumedSource &source)
{
  constexpr double coulomb = 138.935458111;   // In kJ/mol nm.
  constexpr double screening = 502.903741125; // In 1/nm, for mol/l and K.
  PlumedKeywords &in = source.in;
  const auto [energy_unit, nm] = source.oracle.physical_units();
  const double permittivity = in.number("EPSILON").value_or(80);
  const double kappa =
      screening * nm *
      std::sqrt(in.number("I").value_or(1) / (permittivity * in.number("TEMP").value_or(300)));
  const Expression r{"r", {}};
  const std::string text = "exp(-" + format_number(kappa) + "*r)/r";
  Switch function = Switch::of_square(
      formula_of(call("exp", -kappa * r) / r, names_of_distance(), text), no_cutoff);
  const std::string remark = cut_at_list(source, function);

  const bool is_open = in.flag("NOPBC");
  const bool has_two = !source.action.value("GROUPB").empty();
  const std::vector<double> charges = source.oracle.charges();
  Graph &graph = source.graph;
  std::vector<int> sides;
  for (const std::string &key : has_two ? Words{"GROUPA", "GROUPB"} : Words{"GROUPA"}) {
    const SiteList sites = source.list(key, !is_open);
    require_distinct(sites);
    sides.push_back(add_charges(source, graph.add_sites(sites), key, charges));
  }
  const int sources = graph.add(ValuesAsWeights{}, {sides.back(), sides.back()});
  const int potential = graph.add(Coordination{function}, {sides.front(), sources});
  Colvar energy{graph.up_to(add_product(graph, potential, sides.front()))};
  energy.images = is_open ? Images::none : Images::all;
  TranslatedAction translation =
      with_only_value(energy, (has_two ? 1 : 0.5) * coulomb / (energy_unit * nm * permittivity));
  translation.remark = remark;
  return translation;
}

// The sum over a, b and the bridging atom c of s(a, c) s(b, c) falls into two sums for each c.
TranslatedAction bridges(PlumedSource &source)
{
  SiteList all;
  const auto add_list = [&](const std::string &key) {
    const SiteList sites = source.list(key, true);
    all.insert(all.end(), sites.begin(), sites.end());
    return source.graph.add_sites(sites);
  };
  const int bridging = add_list("BRIDGING_ATOMS");
  const std::optional<std::string> for_both = source.in.text("SWITCH");
  std::vector<int> counts;
  for (const std::string side : {"A", "B"}) {
    const std::string definition = for_both ? *for_both : source.in.required_text("SWITCH" + side);
    const Coordination count{
        translate_switch(definition, source.oracle.length_unit(), source.oracle)};
    counts.push_back(source.graph.add(count, {bridging, add_list("GROUP" + side)}));
  }
  require_distinct(all);
  TranslatedAction translation =
      with_only_value({source.graph.up_to(add_product(source.graph, counts[0], counts[1]))});
  translation.is_shortcut = true;
  return translation;
}

} // namespace

Translators actions::coordination()
{
  return {{{"COORDINATION", "CUDACOORDINATION"}, sum_over_pairs},
          {{"DHENERGY"}, screened_energy},
          {{"BRIDGE"}, bridges}};
}

} // namespace gpucoord
