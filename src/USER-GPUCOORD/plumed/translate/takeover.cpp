#include "plumed/translate/takeover.h"

#include "core/failure.h"
#include "plumed/translate/costs.h"
#include "plumed/translate/differences.h"
#include "plumed/translate/report.h"

#include <algorithm>
#include <utility>

namespace gpucoord {
namespace {

bool takes_images(const Graph &graph)
{
  if (graph.traits().periodic) return true;
  for (const SiteList *side : graph.sides())
    for (const SitePart &part : *side)
      if (part.whole == Whole::by_chain) return true;
  return false;
}

bool takes_images(const TranslatedAction &translation)
{
  if (translation.site_values) return takes_images(translation.site_values->graph);
  const std::vector<Colvar> &terms = translation.values.front().terms;
  return std::any_of(terms.begin(), terms.end(),
                     [](const Colvar &term) { return takes_images(term.graph); });
}

class Decisions {
public:
  struct Left {
    std::size_t index;
    std::string line; // For the log.
  };

  Decisions(const PlumedInput &input, PlumedOracle &oracle, const SimulatedSystem &system,
            const Inspection &inspection)
      : uses(input.actions, inspection.plugin_actions), input_(input), oracle_(oracle),
        sites_(oracle, system.atom_count, system.replica), system_(system), inspection_(inspection)
  {
  }

  void translate_candidates()
  {
    const std::vector<PlumedAction> &actions = input_.actions;
    // Nothing after the last candidate needs to be followed.
    const std::size_t end =
        actions.rend() - std::find_if(actions.rbegin(), actions.rend(), is_candidate);
    for (std::size_t k = 0; k < end; ++k) {
      if (is_candidate(actions[k])) leave_on_failure(k, [&] { take(actions[k], k); });
      sites_.pass(actions[k]);
    }
  }

  void decide()
  {
    translate_candidates();
    leave_what_is_needed();
    if (inspection_.audit && !taken.empty()) verdicts = inspection_.audit(translated_, taken);
    for (const auto &entry : verdicts)
      leave_on_failure(entry.first, [&] { require_agreement(entry.second); });
    leave_what_is_needed();
    note_other_costly_actions();
  }

  [[nodiscard]] bool is_in_plumed(const std::string &name) const
  {
    return inspection_.plugin_actions.count(name) != 0 || oracle_.has_action(name);
  }

  // Only from an action that this PLUMED has.
  [[nodiscard]] Words differences_of(std::size_t index) const
  {
    const PlumedAction &action = input_.actions[index];
    if (!is_in_plumed(action.name)) return {};
    return known_differences(action, taken.at(index), site_values_, oracle_.is_2_10_or_later());
  }

  // Better than PLUMED's complaint about a line that it can't understand.
  void require_actions_left() const
  {
    for (const Left &one : left) {
      const std::string &name = input_.actions[one.index].name;
      if (!is_candidate(input_.actions[one.index]) || name == "CUDACOORDINATION" ||
          is_in_plumed(name))
        continue;
      const bool is_first = &one == &left.front();
      throw Failure(
          "this PLUMED was built without " + name + ", yet " + one.line +
          (is_first ? "" : ". Before that, " + left.front().line) +
          ". Set PLUMED_KERNEL to a PLUMED that has its module" +
          (oracle_.is_2_10_or_later() ? ", or to any 2.9 if the file was written for that" : ""));
    }
  }

  PlumedUses uses;
  Translations taken;
  Verdicts verdicts;
  std::vector<Left> left; // Each after those that it is left because of.

private:
  template <class Attempt> void leave_on_failure(std::size_t index, const Attempt &attempt)
  {
    try {
      attempt();
    } catch (const Failure &failure) {
      const PlumedAction &action = input_.actions[index];
      left.push_back({index, action.name + " (" + name_of(action) +
                                 ") stays with PLUMED: " + tidy(failure.what())});
      taken.erase(index);
    }
  }

  // Later actions can use what this translates, even if PLUMED has to compute it as well.
  TranslatedAction translate_and_note(const PlumedAction &action)
  {
    try {
      TranslatedAction translation =
          translate(action, {sites_, site_values_, oracle_, system_.replica});
      if (translation.site_values) site_values_.emplace(action.label, *translation.site_values);
      return translation;
    } catch (const Failure &) {
      SiteValues &unknown = site_values_[action.label];
      unknown.action = action.name;
      unknown.problem = "which stays with PLUMED";
      throw;
    }
  }

  void take(const PlumedAction &action, std::size_t index)
  {
    TranslatedAction translation = translate_and_note(action);
    translated_.emplace(index, translation);
    if (!uses.need_of_derivatives(index).empty()) throw Failure(uses.need_of_derivatives(index));
    if (!system_.is_periodic && takes_images(translation))
      throw Failure("PLUMED takes periodic images even across the box's non-periodic boundary, "
                    "and we don't");
    std::size_t terms = terms_;
    for (const TranslatedValue &value : translation.values) terms += value.terms.size();
    if (terms > max_colvars)
      throw Failure("we take at most " + std::to_string(max_colvars) + " variables");
    terms_ = terms;
    taken.emplace(index, std::move(translation));
  }

  void require_agreement(const Verdict &verdict) const
  {
    if (verdict.kind == Verdict::Kind::differs) throw Failure(verdict.detail);
    if (verdict.kind == Verdict::Kind::failed && !inspection_.plugin_actions.empty())
      throw Failure("a LOAD may have changed it, and it can't be checked: " + verdict.detail);
  }

  void note_other_costly_actions()
  {
    std::set<std::string> groups;
    for (std::size_t k = 0; k < input_.actions.size(); ++k) {
      const PlumedAction &action = input_.actions[k];
      if (action.name == "GROUP") groups.insert(action.label);
      const std::string sign = is_candidate(action) ? "" : sign_of_cost(action, groups);
      if (!sign.empty()) leave_on_failure(k, [&] { throw Failure(sign); });
    }
  }

  // An action that stays needs its inputs to stay too, and they need theirs.
  void leave_what_is_needed()
  {
    for (std::size_t before = 0; std::exchange(before, taken.size()) != taken.size();)
      check_stand_ins();
  }

  void check_stand_ins()
  {
    std::size_t feeds = 0;
    for (auto next = taken.begin(); next != taken.end();) {
      const std::size_t index = (next++)->first;
      leave_on_failure(index, [&] {
        require_stand_in(input_, taken, index, feeds, uses, oracle_.is_2_10_or_later());
        feeds += taken.at(index).values.size();
      });
    }
  }

  const PlumedInput &input_;
  PlumedOracle &oracle_;
  PlumedSites sites_;
  SiteValuesByLabel site_values_;
  SimulatedSystem system_;
  const Inspection &inspection_;
  Translations translated_; // Those that stay too.
  std::size_t terms_ = 0;
};

void report(const std::vector<PlumedAction> &actions, const Decisions &decisions,
            PlumedTakeover &takeover)
{
  Remarks remarks;
  Remarks warnings;
  for (const auto &entry : decisions.taken) remarks.add(actions[entry.first], "is taken over");
  for (const auto &[index, translation] : decisions.taken) {
    const PlumedAction &action = actions[index];
    if (!translation.remark.empty()) remarks.add(action, translation.remark);
    for (const std::string &text : decisions.differences_of(index)) warnings.add(action, text);
    const auto found = decisions.verdicts.find(index);
    if (found == decisions.verdicts.end()) continue;
    const Verdict &verdict = found->second;
    const bool agrees = verdict.kind == Verdict::Kind::agrees;
    remarks.add(action, (agrees ? "agrees with PLUMED's own in " : "is not checked: ") +
                            tidy(verdict.detail));
    for (const std::string &text : verdict.warnings) warnings.add(action, text);
  }
  takeover.log = remarks.lines();
  takeover.warnings = warnings.lines();
  for (const auto &[index, translation] : decisions.taken)
    for (const TranslatedValue &value : translation.values)
      takeover.log.push_back(value.name_under(name_of(actions[index])) + " is " +
                             definition_of(value));
}

} // namespace

PlumedTakeover take_over(const PlumedInput &input, Takeover wish, PlumedOracle &oracle,
                         const SimulatedSystem &system, const Inspection &inspection)
{
  Decisions decisions(input, oracle, system, inspection);
  const std::vector<PlumedAction> &actions = input.actions;
  if (wish != Takeover::none) decisions.decide();
  std::map<std::size_t, std::string> left;
  for (const auto &[index, line] : decisions.left) {
    const std::string &first = decisions.left.front().line;
    if (wish == Takeover::all && (is_neighbor_sum(actions[index]) || !is_candidate(actions[index])))
      throw Failure("'takeover all' fails, since " + line +
                    (line == first ? "" : ". Before that, " + first));
    left[index] = line;
  }
  decisions.require_actions_left();

  PlumedTakeover takeover;
  takeover.rewriting =
      rewrite(input, decisions.taken, decisions.uses, oracle.is_2_10_or_later(), system.atom_count);
  report(actions, decisions, takeover);
  for (const auto &entry : left) takeover.log.push_back(entry.second);
  for (const std::string &text : takeover.rewriting.differences) takeover.warnings.push_back(text);
  for (auto &[index, translation] : decisions.taken)
    for (TranslatedValue &value : translation.values)
      takeover.variables.push_back(
          {value.name_under(name_of(actions[index])), std::move(value.terms)});
  return takeover;
}

Translations translate_all(const PlumedInput &input, PlumedOracle &oracle,
                           const SimulatedSystem &system)
{
  const Inspection none;
  Decisions decisions(input, oracle, system, none);
  decisions.translate_candidates();
  if (!decisions.left.empty()) throw Failure(decisions.left.front().line);
  return std::move(decisions.taken);
}

} // namespace gpucoord
