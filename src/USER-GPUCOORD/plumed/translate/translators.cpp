#include "plumed/translate/translators.h"

#include "core/failure.h"
#include "plumed/translate/order.h"
#include "plumed/translate/reductions.h"
#include "plumed/translate/switch.h"

#include <algorithm>
#include <unordered_map>

namespace gpucoord {
namespace {

using Kind = SitePart::Kind;

// An atom's ID, or a negative number for a virtual atom.
std::vector<std::int64_t> site_numbers(const SiteList &sites)
{
  std::vector<std::int64_t> numbers;
  for (const SitePart &part : sites) {
    if (part.kind == Kind::atoms)
      for_each_id(part.ids, [&](std::int64_t id) { numbers.push_back(id); });
    else
      numbers.push_back(-1 - part.instance);
  }
  return numbers;
}

Colvar listed_pairs(Field field, std::vector<std::array<std::int64_t, 2>> ends,
                    const PlumedAction &action)
{
  std::sort(ends.begin(), ends.end());
  const auto list = std::make_shared<PairList>();
  list->file = action.title();
  field.side[0] = {SitePart{}};
  for (std::size_t k = 0; k < ends.size(); ++k) {
    if (k > 0 && ends[k][0] == ends[k - 1][0]) continue;
    list->ids.push_back(ends[k][0]);
    list->first.push_back(static_cast<std::int64_t>(k));
    add_id(field.side[0][0].ids, ends[k][0]);
  }
  list->first.push_back(static_cast<std::int64_t>(ends.size()));
  list->first_line.assign(list->ids.size(), action.line);
  for (const auto &end : ends)
    list->partner.push_back(static_cast<int>(
        std::lower_bound(list->ids.begin(), list->ids.end(), end[1]) - list->ids.begin()));
  field.pairs = list;
  return sum_of(std::move(field));
}

// The pairs of atoms make one term, and each virtual atom makes one with its partners.
std::vector<Colvar> paired_terms(Field field, const PlumedAction &action)
{
  const SiteList sides[2] = {single_sites(std::exchange(field.side[0], {})),
                             single_sites(std::exchange(field.side[1], {}))};
  if (sides[0].size() != sides[1].size()) throw Failure("PAIR needs two groups of one size");
  std::vector<std::array<std::int64_t, 2>> ends; // Each pair of atoms, from both ends.
  std::map<SitePart, SiteList> partners;
  for (std::size_t k = 0; k < sides[0].size(); ++k) {
    const SitePart &a = sides[0][k];
    const SitePart &b = sides[1][k];
    if (a.kind != Kind::atoms)
      partners[a].push_back(b);
    else if (b.kind != Kind::atoms)
      partners[b].push_back(a);
    else if (const std::int64_t i = a.ids[0].first, j = b.ids[0].first; i != j)
      ends.insert(ends.end(), {{i, j}, {j, i}});
  }
  std::vector<Colvar> terms;
  if (!ends.empty()) terms.push_back(listed_pairs(field, std::move(ends), action));
  for (const auto &[site, others] : partners) {
    field.side[0] = {site};
    field.side[1] = others;
    terms.push_back(sum_of(field));
  }
  if (terms.empty()) throw Failure("each of its atoms is paired with itself");
  return terms;
}

// We count the pairs within NL_CUTOFF on every step, where PLUMED finds them every NL_STRIDE.
std::string cut_at_list(PlumedSource &source, Switch &function)
{
  if (!source.in.flag("NLIST")) return "";
  const double cutoff = source.in.required_number("NL_CUTOFF") * source.oracle.length_unit();
  const double stride = source.in.required_number("NL_STRIDE");
  if (cutoff <= 0 || stride < 1) throw Failure("NL_CUTOFF and NL_STRIDE must be positive");
  if (cutoff >= function.cutoff) return "";
  const double rest = switch_value(function, cutoff);
  function.cutoff = cutoff;
  return "is cut at NL_CUTOFF, where s is " + format_number(rest) + ", as if NL_STRIDE were 1";
}

TranslatedAction coordination(PlumedSource &source)
{
  SwitchDefaults defaults;
  if (source.action.name == "CUDACOORDINATION") {
    source.in.number("THREADS");
    defaults.d_max = source.in.number("D_MAX");
    if (defaults.d_max == 0.0) defaults.d_max.reset();
  }
  Field field = source.field("GROUPA", "GROUPA", "GROUPB");
  field.function = translate_action_switch(source.in, source.oracle, defaults);
  TranslatedAction translation;
  translation.remark = cut_at_list(source, field.function);
  const bool paired = source.in.flag("PAIR") && !field.within_one_side();
  translation.values = {
      {"", paired ? paired_terms(field, source.action) : std::vector{sum_of(field)}}};
  return translation;
}

double count_pairs(const Field &field)
{
  const std::vector<std::int64_t> first = site_numbers(field.side[0]);
  std::unordered_map<std::int64_t, double> repeats;
  for (const std::int64_t site : first) ++repeats[site];
  const auto size = static_cast<double>(first.size());
  if (field.within_one_side()) {
    if (repeats.size() != first.size()) throw Failure("its GROUP repeats an atom");
    return size * (size - 1) / 2;
  }
  double pairs = 0;
  for (const std::int64_t site : site_numbers(field.side[1])) pairs += size - repeats[site];
  return pairs;
}

TranslatedValue over_distances(const Field &field, const NamedReduction &named, double pairs,
                               double unit)
{
  if (named.of_vectors) throw Failure("distances have no " + named.component);
  const Reduction &reduction = named.reduction;
  Colvar colvar = sum_of(field);
  // These are coordination numbers, which needn't visit the pairs beyond D_MAX.
  if (reduction.kind == Reduction::Kind::lessthan || reduction.kind == Reduction::Kind::morethan) {
    require_starts_at_zero(reduction.threshold);
    colvar.field.function = reduction.threshold;
    const bool above = reduction.kind == Reduction::Kind::morethan;
    return {named.component, {colvar}, above ? -1.0 : 1.0, above ? pairs : 0};
  }
  colvar.field.distance = -1;
  colvar.reduction = reduction;
  colvar.reduction.over_pairs = true;
  const int power = reduction.keeps_unit() ? 1 : reduction.order;
  return {named.component, {colvar}, std::pow(unit, -power)};
}

TranslatedAction distances(PlumedSource &source)
{
  const Field field = source.field("GROUP", "GROUPA", "GROUPB");
  const double pairs = count_pairs(field);
  if (pairs == 0) throw Failure("it has no pairs");
  const double unit = source.oracle.length_unit();
  const Words keywords =
      source.reduction_keywords({"ALT_MIN", "LOWEST", "HIGHEST", "MEAN", "MIN", "MAX", "LESS_THAN",
                                 "MORE_THAN", "BETWEEN", "HISTOGRAM", "MOMENTS"});
  TranslatedAction translation;
  for (const NamedReduction &named : translate_reductions(source.in, keywords, unit, source.oracle))
    translation.values.push_back(over_distances(field, named, pairs, unit));
  if (translation.values.empty()) throw Failure("it has no MEAN, MIN or other reduction");
  return translation;
}

struct Translator {
  TranslatedAction (*translate)(PlumedSource &);
  bool visits_pairs = true;
};

const std::map<std::string, Translator> &translators()
{
  static const std::map<std::string, Translator> by_name = {
      {"AROUND", {region, false}},
      {"CLUSTER_NATOMS", {cluster}},
      {"CLUSTER_PROPERTIES", {cluster}},
      {"CONTACT_MATRIX", {contact_matrix}},
      {"COORDINATION", {coordination}},
      {"COORDINATIONNUMBER", {coordination_numbers}},
      {"CUDACOORDINATION", {coordination}},
      {"DENSITY", {density, false}},
      {"DFSCLUSTERING", {clustering}},
      {"DISTANCES", {distances}},
      {"ENVIRONMENTSIMILARITY", {environment_similarity}},
      {"FCCUBIC", {cubic_harmonic}},
      {"INSPHERE", {region, false}},
      {"LOCAL_AVERAGE", {local_average}},
      {"LOCAL_Q3", {local_steinhardt}},
      {"LOCAL_Q4", {local_steinhardt}},
      {"LOCAL_Q6", {local_steinhardt}},
      {"MFILTER_BETWEEN", {filter, false}},
      {"MFILTER_LESS", {filter, false}},
      {"MFILTER_MORE", {filter, false}},
      {"Q3", {steinhardt}},
      {"Q4", {steinhardt}},
      {"Q6", {steinhardt}}};
  return by_name;
}

} // namespace

bool is_candidate(const PlumedAction &action)
{
  return translators().count(action.name) != 0 &&
         (action.name != "DISTANCES" || action.has({"GROUP"}));
}

bool is_neighbor_sum(const PlumedAction &action)
{
  return is_candidate(action) && translators().at(action.name).visits_pairs;
}

TranslatedAction translate(const PlumedAction &action, const PlumedContext &context)
{
  const Translator &translator = translators().at(action.name);
  PlumedSource source(action, context);
  // These say only how PLUMED is to spend its processors and memory.
  source.in.flag("SERIAL");
  if (translator.translate != coordination) {
    source.in.flag("LOWMEM");
    source.in.number("MAXDERIVATIVES");
  }
  TranslatedAction translation = translator.translate(source);
  source.in.finish();
  translation.lists = std::move(source.lists);
  translation.inputs = std::move(source.inputs);
  return translation;
}

} // namespace gpucoord
