#include "plumed/run/audit.h"

#include "plumed/run/comparison.h"
#include "plumed/run/probe.h"
#include "plumed/run/replicas.h"
#include "plumed/translate/differences.h"
#include "plumed/translate/excerpt.h"

#include <algorithm>
#include <cmath>

namespace gpucoord {
namespace {

using Indices = std::vector<std::size_t>;
using Result = Comparison::Result;

// What PLUMED may spend on all the sums, in microseconds as cost_of() guesses them. It is a count,
// so that the same atoms are compared on every machine.
constexpr double budget = 1.5e6;
constexpr std::size_t most_sites = 300;
constexpr std::size_t fewest_sites = 16;
constexpr std::size_t crowded_sites = 60;
// PLUMED reads an input in quadratic time.
constexpr std::size_t most_sums_at_once = 128;

const Graph &graph_of(const TranslatedAction &translation)
{
  return translation.site_values ? translation.site_values->graph
                                 : translation.values[0].terms[0].graph;
}

// The shortest distance beyond which PLUMED may stop looking for neighbours.
double reach_of(const TranslatedAction &translation)
{
  double reach = graph_of(translation).traits().cutoff;
  for (const TranslatedValue &value : translation.values) {
    const Colvar &term = value.terms[0];
    const bool is_bin = term.traits().own.is_length && term.reduction.is("between");
    reach = std::min(reach, is_bin ? term.reduction.window.upper : term.cutoff());
  }
  return reach > 0 ? reach : no_cutoff;
}

// An environment's table has three numbers for each of its points.
double cost_of_bond(const Traits &traits)
{
  return traits.own.is_plain ? 3 : 60 + 0.5 * static_cast<double>(traits.own.table_size);
}

// Sites that are in both lists go to each in turn.
void separate(SiteList &first, SiteList &second)
{
  for (std::size_t k = 0; k < first.size(); ++k) {
    const auto is_it = [site = first[k]](const SitePart &other) {
      return !(site < other) && !(other < site);
    };
    SiteList &loser = first.size() > second.size() ? first : second;
    if (loser.size() == 1 || std::none_of(second.begin(), second.end(), is_it)) continue;
    if (&loser == &first) --k;
    loser.erase(std::remove_if(loser.begin(), loser.end(), is_it), loser.end());
  }
}

// The comparison has one unit of energy on both sides.
PlumedInput units_without_energy(const PlumedInput &input)
{
  PlumedInput units;
  for (const PlumedAction &action : input.actions)
    if (action.name == "UNITS")
      units.actions.push_back(PlumedAction::of(split_words(action.line_without({"ENERGY="}))));
  return units;
}

// Gives an action whose numbers are read by atom a value that can be compared. Returns its label.
std::string add_total(const std::string &label, bool is_2_10, PlumedInput &excerpt)
{
  std::vector<PlumedAction> &actions = excerpt.actions;
  PlumedAction &action = *std::find_if(actions.begin(), actions.end(),
                                       [&](const PlumedAction &one) { return one.label == label; });
  if (is_2_10 || action.name == "DFSCLUSTERING") {
    std::string total = "gpucoord" + label + "total";
    actions.push_back(PlumedAction::of(
        action.name == "DFSCLUSTERING"
            ? Words{total + ":", "CLUSTER_NATOMS", "CLUSTERS=" + label, "CLUSTER=1"}
            : Words{total + ":", "SUM", "ARG=" + label, "PERIODIC=NO"}));
    return total;
  }
  action.words.emplace_back("MEAN");
  action.rewrite();
  return label;
}

class Audit {
public:
  Audit(const PlumedInput &input, const Translations &translated, AuditedSystem system)
      : input_(input), translated_(translated), system_(std::move(system)),
        units_(units_without_energy(input)),
        probe_(units_, system_.units, system_.system.atom_count, system_.sample.charges),
        is_2_10_(probe_.is_2_10_or_later()), excerpts_(input, translated, is_2_10_),
        length_(system_.sample.spacing())
  {
    for (const auto &entry : translated)
      if (!entry.second.file) length_ = std::min(length_, reach_of(entry.second));
    std::fill_n(system_.sample.box.periodic, 3, true);
    system_.sample.shake(0.05 * length_);
  }

  Verdicts of(const Translations &taken)
  {
    Indices sums;
    for (const auto &[index, translation] : taken)
      if ((!translation.values.empty() || translation.is_read_by_atom ||
           translation.is_from_plugin) &&
          has_all_actions(index))
        sums.push_back(index);
    cut_to_budget(sums);
    for (auto next = sums.begin(); next != sums.end();) {
      const auto first = next;
      next += std::min<std::ptrdiff_t>(sums.end() - next, most_sums_at_once);
      judge({first, next});
    }
    return std::move(verdicts_);
  }

private:
  // Until it ends, PLUMED 2.9 lets all instances use what it has loaded.
  const PlumedInstance &with_plugins()
  {
    if (loader_) return *loader_;
    start_probe(loader_.emplace(), 1);
    for (const PlumedAction &action : input_.actions)
      if (loads_plugin(action))
        loader_->command_that_loads("readInputLine", action.line_without({}).c_str());
    return *loader_;
  }

  bool has_all_actions(std::size_t sum)
  {
    for (const std::size_t index : excerpts_.with_inputs({sum})) {
      const std::string &name = input_.actions[index].name;
      if (probe_.has_action(name) || with_plugins().query<int>("checkAction " + name) != 0)
        continue;
      verdicts_[sum] = {Verdict::Kind::unchecked, "this PLUMED lacks " + name};
      return false;
    }
    return true;
  }

  // By PLUMED 2.9 and 2.10, whichever is slower, with lists of at most so many sites.
  [[nodiscard]] double cost_of(std::size_t index, double most) const
  {
    const PlumedAction &action = input_.actions[index];
    const TranslatedAction &translation = translated_.at(index);
    const Colvar sum{graph_of(translation)};
    double sites = 0;
    double widest = 0;
    for (const SiteList *side : sum.graph.sides())
      widest = std::max(widest, std::min<double>(most, site_count(*side)));
    // PLUMED takes the longer to read a virtual atom, the more it has.
    for (const auto &list : translation.lists) {
      const double parts = std::min<double>(most, list.second.size());
      sites += 2 * std::min<double>(most, site_count(list.second)) + parts * (50 + parts / 2);
    }
    if (action.has({"PAIR"}) || !is_neighbor_sum(action)) return sites + 10 * widest;
    const double rows = std::min<double>(most, site_count(sum.sites()));

    const double columns =
        sum.partners() != nullptr ? std::min<double>(most, site_count(*sum.partners())) : widest;
    if (action.name == "COORDINATION") return sites + 0.03 * rows * columns;
    if (action.reduces_distances()) return sites + rows * columns * (20 + 1e-3 * rows * columns);
    const double ball = 4.2 * std::pow(sum.cutoff() / system_.sample.spacing(), 3);
    return sites + rows * (0.3 * columns + cost_of_bond(sum.traits()) * std::min(columns, ball));
  }

  // All these actions' lists, cut to one ball.
  void cut(const std::set<std::size_t> &indices, std::size_t most, OtherLists &lists) const
  {
    std::vector<SiteList *> targets;
    std::vector<SiteList> whole;
    for (const std::size_t index : indices) {
      const PlumedAction &action = input_.actions[index];
      if (action.has({"ATOM_NAMES_FILE"})) continue; // It names each site of the lists.
      SiteLists &own = lists[index] = translated_.at(index).lists;
      if (action.name == "MOLECULES") {
        for (std::size_t k = own.size(); k > most; --k) own.erase("MOL" + std::to_string(k));
        continue;
      }
      for (auto &list : own) {
        if (action.has({"PAIR"}) || translated_.at(index).lists_run_together) {
          list.second = single_sites(list.second);
          list.second.resize(std::min(list.second.size(), most));
          continue;
        }
        targets.push_back(&list.second);
        whole.push_back(list.second);
      }
    }
    if (whole.empty()) return;
    whole = nearby_sites(whole, system_.sample, most);
    for (std::size_t k = 0; k < targets.size(); ++k) *targets[k] = std::move(whole[k]);
  }

  // The actions that feed each other are cut together, and each of the others by itself.
  void cut_to_budget(Indices &sums)
  {
    std::vector<std::set<std::size_t>> families(1);
    const std::set<std::size_t> all = excerpts_.with_inputs(sums);
    for (const std::size_t index : all)
      if (!translated_.at(index).inputs.empty()) families[0].merge(excerpts_.with_inputs({index}));
    for (const std::size_t index : all)
      if (families[0].count(index) == 0) families.push_back({index});
    const double share = budget / static_cast<double>(all.size());
    std::set<std::size_t> too_large;
    for (const std::set<std::size_t> &family : families) {
      const auto exceeds = [&](double most) {
        double cost = 0;
        for (const std::size_t index : family) cost += cost_of(index, most);
        return cost > share * static_cast<double>(family.size());
      };
      if (!exceeds(HUGE_VAL)) continue;
      std::size_t most = most_sites;
      while (most > fewest_sites && exceeds(most)) most = most * 3 / 4;
      cut(family, most, lists_);
      for (const std::size_t index : family)
        if (lists_.count(index) == 0 && cost_of(index, HUGE_VAL) > 10 * budget)
          too_large.insert(index);
    }
    const auto is_too_large = [&](std::size_t sum) {
      for (const std::size_t index : excerpts_.with_inputs({sum}))
        if (too_large.count(index) != 0)
          verdicts_[sum] = {
              Verdict::Kind::failed,
              "PLUMED would take too long, and its ATOM_NAMES_FILE can't be cut down"};
      return verdicts_.count(sum) != 0;
    };
    sums.erase(std::remove_if(sums.begin(), sums.end(), is_too_large), sums.end());
  }

  Comparison compare(const Indices &sums, const OtherLists &lists, const Sample &sample,
                     bool with_gradients)
  try {
    PlumedInput excerpt = for_partition(excerpts_.of(sums, lists), system_.suffix);
    std::set<std::string> labels;
    for (const std::size_t sum : sums) {
      const std::string label = excerpts_.label_of(sum);
      labels.insert(translated_.at(sum).values.empty() ? add_total(label, is_2_10_, excerpt)
                                                       : label);
    }
    probe_.forget_groups();
    Translations translations = translate_all(excerpt, probe_, system_.system);
    ComparedInput compared{excerpt, {}, system_.units, system_.suffix, is_2_10_};
    for (auto &[index, translation] : translations)
      if (const std::string &label = excerpt.actions[index].label; labels.count(label) != 0)
        compared.sums.emplace(label, std::move(translation));
    return compare_with_plumed(compared, sample, length_, with_gradients);
  } catch (const Failure &failure) {
    return {Result::refused, failure.what(), {}};
  }

  // A few of its sites, folded into a box so small that each has neighbours.
  Comparison compare_crowded(std::size_t sum, bool with_gradients)
  {
    const std::set<std::size_t> family = excerpts_.with_inputs({sum});
    OtherLists lists;
    cut(family, crowded_sites, lists);
    double reach = no_cutoff;
    std::size_t sites = 1;
    for (const std::size_t index : family) {
      reach = std::min(reach, reach_of(translated_.at(index)));
      for (const auto &list : lists[index])
        sites = std::max({sites, list.second.size(), lists[index].size()});
    }
    if (input_.actions[sum].reduces_distances() && lists[sum].size() == 2)
      separate(lists[sum].begin()->second, lists[sum].rbegin()->second);
    Sample sample = system_.sample;
    // Below four times the reach, all of PLUMED's link cells are neighbours.
    const double edge = reach * std::clamp(std::cbrt(0.3 * static_cast<double>(sites)), 1.1, 3.5);
    for (int axis = 0; axis < 3 && reach != no_cutoff; ++axis)
      sample.box.edge[axis] = unit_vector(axis) * edge;
    return compare({sum}, lists, sample, with_gradients);
  }

  // Actions that differ only in their lists need this only once.
  const Comparison &crowded(std::size_t sum, bool with_gradients)
  {
    Words keys = {"LABEL="};
    for (const auto &list : translated_.at(sum).lists) keys.push_back(list.first + "=");
    const auto [entry, is_new] = crowded_.try_emplace(input_.actions[sum].line_without(keys));
    if (is_new) entry->second = compare_crowded(sum, with_gradients);
    return entry->second;
  }

  [[nodiscard]] bool may_differ(std::size_t sum) const
  {
    const std::set<std::size_t> family = excerpts_.with_inputs({sum});
    return std::any_of(family.begin(), family.end(), [&](std::size_t index) {
      return differs_unless_crowded(input_.actions[index], is_2_10_);
    });
  }

  void judge(const Indices &sums)
  {
    Comparison found = compare(sums, lists_, system_.sample, true);
    if (found.result != Result::same && sums.size() > 1) {
      const auto middle = sums.begin() + static_cast<std::ptrdiff_t>(sums.size() / 2);
      judge({sums.begin(), middle});
      judge({middle, sums.end()});
      return;
    }
    // PLUMED lets some values only be printed.
    const bool with_gradients = found.result != Result::refused;
    if (!with_gradients) found = compare(sums, lists_, system_.sample, false);
    for (const std::size_t sum : sums) verdicts_[sum] = verdict_on(sum, found, with_gradients);
  }

  Verdict verdict_on(std::size_t sum, const Comparison &first, bool with_gradients)
  {
    const std::string frame =
        lists_.count(sum) != 0 ? "a part of the first frame, shaken" : "the first frame, shaken";
    const bool is_excused = first.result == Result::different && may_differ(sum);
    const bool is_idle =
        first.result == Result::same && first.idle.count(excerpts_.label_of(sum)) != 0;
    const Comparison *second = is_excused || is_idle ? &crowded(sum, with_gradients) : nullptr;
    const bool is_settled = second != nullptr &&
                            second->result != (is_excused ? Result::different : Result::same) &&
                            second->result != Result::refused;
    const Comparison &found = is_settled ? *second : first;
    const std::string where = is_settled ? "a few of its sites in a small box" : frame;
    if (found.result == Result::refused) return {Verdict::Kind::failed, found.detail};
    if (found.result == Result::different && is_2_10_ &&
        input_.actions[sum].name == "CLUSTER_DISTRIBUTION")
      return {Verdict::Kind::unchecked,
              "PLUMED 2.10 leaves out the smallest cluster",
              {"meets a known difference: on " + where + ", " + found.detail}};
    if (found.result == Result::different)
      return {Verdict::Kind::differs, "on " + where + ", " + found.detail};
    Verdict verdict{Verdict::Kind::agrees,
                    (with_gradients ? "value and gradient, on " : "value, on ") + where};
    if (is_excused)
      verdict.warnings.push_back("meets a known difference: on " + frame + ", " + first.detail);
    if (found.result == Result::same_slopes)
      verdict.warnings.push_back("exerts the slope of its value, which PLUMED's force is not: " +
                                 found.detail);
    return verdict;
  }

  const PlumedInput &input_;
  const Translations &translated_;
  AuditedSystem system_;
  PlumedInput units_;
  PlumedProbe probe_;
  bool is_2_10_;
  PlumedExcerpts excerpts_;
  double length_;
  std::optional<PlumedInstance> loader_;
  OtherLists lists_;
  std::map<std::string, Comparison> crowded_;
  Verdicts verdicts_;
};

} // namespace

Verdicts audit(const PlumedInput &input, const Translations &translated, const Translations &taken,
               AuditedSystem system)
{
  return Audit(input, translated, std::move(system)).of(taken);
}

} // namespace gpucoord
