#include "plumed/translate/differences.h"

#include <algorithm>
#include <cmath>

namespace gpucoord {
namespace {

bool reduces_by(const TranslatedAction &translation, std::initializer_list<std::string_view> names)
{
  return std::any_of(
      translation.values.begin(), translation.values.end(), [&](const TranslatedValue &value) {
        return std::count(names.begin(), names.end(), value.terms[0].reduction.style.name);
      });
}

bool lists_overlap(const SiteLists &lists)
{
  if (lists.size() != 2) return false;
  const SiteList first = single_sites(lists.begin()->second);
  const std::set<SitePart> known(first.begin(), first.end());
  const SiteList second = single_sites(lists.rbegin()->second);
  return std::any_of(second.begin(), second.end(),
                     [&](const SitePart &site) { return known.count(site) != 0; });
}

bool takes_weights(const TranslatedAction &translation, const SiteValuesByLabel &inputs)
{
  return std::any_of(translation.inputs.begin(), translation.inputs.end(),
                     [&](const std::string &label) {
                       return inputs.at(label).weights != SiteValues::Weights::none;
                     });
}

void add_those_of_2_9(const PlumedAction &action, const TranslatedAction &translation,
                      const SiteValuesByLabel &inputs, Words &found)
{
  const bool has_cutoff = translation.site_values && action.has({"SPECIES"}) &&
                          action.name != "DENSITY" &&
                          translation.site_values->graph.traits().cutoff != no_cutoff;
  const bool counts_zeros = translation.values.empty() ||
                            reduces_by(translation, {"mean", "lessthan", "between", "moment",
                                                     "softmax", "softmin", "min", "lowest"});
  if (has_cutoff && counts_zeros)
    found.emplace_back("counts a site that has no neighbour as a zero, where PLUMED 2.9 may leave "
                       "it out of MEAN, LESS_THAN and the other reductions");
  if (reduces_by(translation, {"softmax", "softmin", "min"}))
    found.emplace_back("stays exact however sharp its MIN, MAX or ALT_MIN is, where PLUMED 2.9 "
                       "overflows or drops small terms");
  if (action.reduces_distances() && reduces_by(translation, {"between"}))
    found.emplace_back("counts every pair in BETWEEN, where PLUMED 2.9 may skip those in the "
                       "Gaussian's tail");
  if (takes_weights(translation, inputs) &&
      (action.is({"MFILTER_", "ENVIRONMENTSIMILARITY"}) ||
       (action.has({"SPECIESB"}) && !translation.lists.empty())))
    found.emplace_back("exerts the slope of its value, where PLUMED 2.9 may miss that of the "
                       "weights");
}

} // namespace

Words known_differences(const PlumedAction &action, const TranslatedAction &translation,
                        const SiteValuesByLabel &inputs, bool is_2_10)
{
  Words found;
  if (action.has({"NL_STRIDE="}) && action.value("NL_STRIDE") != "1")
    found.emplace_back("finds its pairs on every step, where PLUMED misses those that come within "
                       "NL_CUTOFF between two updates of its list");
  if (reduces_by(translation, {"lowest", "highest"}))
    found.emplace_back("shares the force among sites that tie for LOWEST or HIGHEST, where PLUMED "
                       "picks one");
  if (translation.site_values && translation.site_values->weights != SiteValues::Weights::none &&
      reduces_by(translation, {"mean"}))
    found.emplace_back("has a MEAN of 0 if no site has any weight, where PLUMED's is not a number");
  if (is_2_10 && action.reduces_distances() && lists_overlap(translation.lists))
    found.emplace_back("skips the distance from an atom to itself, where this PLUMED counts a "
                       "zero");
  if (translation.file && translation.file->link_cutoff != 0)
    found.emplace_back(
        "may put a cluster that it makes whole into another periodic image than PLUMED does");
  if (!is_2_10) add_those_of_2_9(action, translation, inputs, found);
  return found;
}

bool differs_unless_crowded(const PlumedAction &action, bool is_2_10)
{
  return action.reduces_distances() || (!is_2_10 && action.has({"SPECIES"}));
}

bool is_beyond_plumed(const Reduction &reduction, double ours, double theirs, bool is_2_10)
{
  if (!std::isfinite(theirs)) return true;
  if (reduction.is("min")) return theirs == 0;
  // 2.9 drops each term below 2e-16, which shows in a sum that is itself this small.
  constexpr double least_exact_sum = 1e-5;
  return !is_2_10 && reduction.is("softmin") && std::exp(-ours / reduction.width) < least_exact_sum;
}

} // namespace gpucoord
