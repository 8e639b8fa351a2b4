// COORDINATION and CUDACOORDINATION.
#include "core/failure.h"
#include "gpucoord_translators.h"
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
  if (!source.in.flag("NLIST")) return "";
  const double cutoff = source.in.required_number("NL_CUTOFF") * source.oracle.length_unit();
  const double stride = source.in.required_number("NL_STRIDE");
  if (cutoff <= 0 || stride < 1) throw Failure("NL_CUTOFF and NL_STRIDE must be positive");
  if (cutoff >= function.cutoff) return "";
  const double rest = switch_value(function, cutoff);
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
  translation.values = {{"", paired ? paired_terms(sides, function, source.action)
                                    : std::vector{coordination_of(sides, function)}}};
  return translation;
}

} // namespace

Translators actions::coordination()
{
  return {{{"COORDINATION", "CUDACOORDINATION"}, sum_over_pairs}};
}

} // namespace gpucoord
