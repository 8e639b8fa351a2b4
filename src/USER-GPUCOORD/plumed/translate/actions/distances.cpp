// DISTANCES between groups, and XDISTANCES to ZDISTANCES.
#include "core/failure.h"
#include "gpucoord_translators.h"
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

double count_pairs(const SiteLists &lists)
{
  const std::vector<std::int64_t> first = site_numbers(lists.begin()->second);
  std::unordered_map<std::int64_t, double> repeats;
  for (const std::int64_t site : first) ++repeats[site];
  const auto size = static_cast<double>(first.size());
  if (lists.size() == 1) {
    if (repeats.size() != first.size()) throw Failure("its GROUP repeats an atom");
    return size * (size - 1) / 2;
  }
  double pairs = 0;
  for (const std::int64_t site : site_numbers(lists.rbegin()->second))
    pairs += size - repeats[site];
  return pairs;
}

TranslatedValue over_distances(const Sides &sides, int component, const NamedReduction &named,
                               double pairs, double unit)
{
  if (named.of_vectors) throw Failure("distances have no " + named.component);
  const Reduction &reduction = named.reduction;

  // These are coordination numbers, which needn't visit the pairs beyond D_MAX.
  if (component >= 0) require_same_below_zero(reduction);
  if (component < 0 && (reduction.is("lessthan") || reduction.is("morethan"))) {
    require_starts_at_zero(reduction.threshold);

    const bool above = reduction.is("morethan");
    return {named.component,
            {coordination_of(sides, reduction.threshold)},
            above ? -1.0 : 1.0,
            above ? pairs : 0};
  }
  Colvar colvar = distances_of(sides, component);
  colvar.reduction = reduction;
  colvar.reduction.over_pairs = true;
  const int power = reduction.style.keeps_unit ? 1 : reduction.order;
  return {named.component, {colvar}, std::pow(unit, -power)};
}

TranslatedAction reduced_distances(PlumedSource &source)
{
  Sides sides = source.sides("GROUP", "GROUPA", "GROUPB");
  const int component = source.action.name == "DISTANCES" ? -1 : source.action.name[0] - 'X';
  if (component >= 0) {
    if (sides.within_one_side())
      throw Failure("within one GROUP, a component's sign goes by the order of the list");
    if (source.is_turned())
      throw Failure("it depends on how " + source.sites.reframed_by() + " has turned the atoms");
    // A separation points to the row, and PLUMED's to GROUPB.
    std::swap(sides.side[0], sides.side[1]);
  }
  const double pairs = count_pairs(source.lists);
  if (pairs == 0) throw Failure("it has no pairs");
  const double unit = source.oracle.length_unit();
  const Words keywords = source.reduction_keywords(
      component < 0 ? Words{"ALT_MIN", "LOWEST", "HIGHEST", "MEAN", "MIN", "MAX", "LESS_THAN",
                            "MORE_THAN", "BETWEEN", "HISTOGRAM", "MOMENTS"}
                    : Words{"MAX", "ALT_MIN", "MEAN", "MIN", "LESS_THAN", "LOWEST", "HIGHEST",
                            "MORE_THAN", "BETWEEN", "HISTOGRAM", "MOMENTS"});
  TranslatedAction translation;
  for (const NamedReduction &named : translate_reductions(source.in, keywords, unit, source.oracle))
    translation.values.push_back(over_distances(sides, component, named, pairs, unit));
  if (translation.values.empty()) throw Failure("it has no MEAN, MIN or other reduction");
  return translation;
}

} // namespace

Translators actions::distances()
{
  return {
      {{"DISTANCES", "XDISTANCES", "YDISTANCES", "ZDISTANCES"}, reduced_distances, true, "GROUP"}};
}

} // namespace gpucoord
