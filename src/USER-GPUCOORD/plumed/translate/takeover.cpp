#include "plumed/translate/takeover.h"

#include "core/failure.h"
#include "graph/reductions.h"
#include "plumed/translate/costs.h"
#include "plumed/translate/differences.h"
#include "plumed/translate/report.h"

#include <algorithm>
#include <utility>

namespace gpucoord {
namespace {

class Decisions {
public:
  struct Left {
    std::size_t index;
    std::string line; // For the log.
  };

  Decisions(const PlumedInput &input, PlumedOracle &oracle, const SimulatedSystem &system,
            const Inspection &inspection)
      : uses(input.actions, inspection.plugin_actions),
        stand_ins(input, taken, uses, oracle.is_2_10_or_later(), system.atom_count), input_(input),
        oracle_(oracle), sites_(oracle, system.atom_count, system.replica), system_(system),
        inspection_(inspection)
  {
  }

  void translate_candidates()
  {
    const std::vector<PlumedAction> &actions = input_.actions;
    if (std::none_of(actions.begin(), actions.end(), is_candidate)) return;
    // Nothing after the last of these needs to be followed.
    std::size_t end = actions.size();
    while (!has_translator(actions[end - 1]) && uses.need_of_products(end - 1).empty()) --end;
    for (std::size_t k = 0; k < end; ++k) {
      const PlumedAction &action = actions[k];
      if (action.name == "ONES") note_ones(action);
      if (is_candidate_in(context(), action)) {
        tried_.insert(k);
        leave_on_failure(k, [&] { take(action, k); });
      } else if (!uses.need_of_products(k).empty()) {
        if (auto atoms = atoms_of(action, sites_, oracle_, system_.replica))
          atoms_[k] = std::move(*atoms);
      }
      sites_.pass(action);
    }
  }

  void decide()
  {
    translate_candidates();
    for (auto &entry : taken) entry.second.is_read_by_atom = true;
    leave_what_is_needed();
    // From here on, only what has been compared can be handed over by atom.
    note_reads_by_atom();
    if (inspection_.audit && !taken.empty()) verdicts = inspection_.audit(translated_, taken);
    for (const auto &entry : verdicts)
      leave_on_failure(entry.first, [&] { require_agreement(entry.first, entry.second); });
    leave_what_is_needed();
    note_other_costly_actions();
  }

  [[nodiscard]] bool is_costly(std::size_t index) const
  {
    return tried_.count(index) == 0 || is_neighbor_sum(input_.actions[index]);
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
  StandIns stand_ins;
  GradientPlan gradients;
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

  PlumedContext context() { return {sites_, site_values_, oracle_, system_.replica}; }

  void note_ones(const PlumedAction &action)
  {
    SiteValues &ones = site_values_[action.label];
    ones.action = action.name;
    ones.is_ones = true;
    lengths_of_ones_[action.label] = action.value("SIZE");
  }

  // Otherwise PLUMED has the last word.
  void require_fitting_ones(const TranslatedAction &translation)
  {
    for (const auto &[label, list] : translation.ones)
      for (const auto &[index, owner] : translated_)
        if (input_.actions[index].label == list.label &&
            oracle_.number(lengths_of_ones_.at(label)) !=
                static_cast<double>(site_count(owner.lists.at(list.key))))
          throw Failure("ONES " + label + " is not as long as " + list.key + " of " + list.label);
  }

  void note_reads_by_atom()
  {
    std::set<std::string> written;
    for (const auto &entry : taken)
      if (entry.second.file) written.insert(entry.second.inputs.begin(), entry.second.inputs.end());
    for (auto &[index, translation] : taken)
      translation.is_read_by_atom = written.count(input_.actions[index].label) != 0 ||
                                    !stand_ins.readers_by_atom(index).empty();
  }

  // Later actions can use what this translates, even if PLUMED has to compute it as well.
  TranslatedAction translate_and_note(const PlumedAction &action)
  {
    try {
      TranslatedAction translation = translate(action, context());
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
    require_fitting_ones(translation);
    std::size_t terms = terms_;
    for (const TranslatedValue &value : translation.values) terms += value.terms.size();
    if (terms > max_colvars)
      throw Failure("we take at most " + std::to_string(max_colvars) + " variables");
    terms_ = terms;
    taken.emplace(index, std::move(translation));
  }

  void require_agreement(std::size_t index, const Verdict &verdict) const
  {
    if (verdict.kind == Verdict::Kind::differs) throw Failure(verdict.detail);
    if (verdict.kind != Verdict::Kind::agrees && taken.at(index).is_from_plugin)
      throw Failure("its copies differ, and this one can't be checked: " + verdict.detail);
    if (verdict.kind == Verdict::Kind::failed && !inspection_.plugin_actions.empty())
      throw Failure("a LOAD may have changed it, and it can't be checked: " + verdict.detail);
  }

  void note_other_costly_actions()
  {
    std::set<std::string> groups;
    for (std::size_t k = 0; k < input_.actions.size(); ++k) {
      const PlumedAction &action = input_.actions[k];
      if (action.name == "GROUP") groups.insert(action.label);
      const std::string sign = tried_.count(k) != 0 ? "" : sign_of_cost(action, groups);
      if (!sign.empty()) leave_on_failure(k, [&] { throw Failure(sign); });
    }
  }

  // An action that stays needs its inputs to stay too, and they need theirs.
  void leave_what_is_needed()
  {
    for (std::size_t before = 0; std::exchange(before, taken.size()) != taken.size();) {
      check_stand_ins();
      if (before == taken.size()) check_products();
    }
  }

  void check_products()
  try {
    gradients = plan_gradients(stand_ins, atoms_);
  } catch (const Failure &failure) {
    gradients = {};
    for (auto next = taken.begin(); next != taken.end();) {
      const std::size_t index = (next++)->first;
      const std::string &reader = uses.need_of_products(index);
      if (!reader.empty())
        leave_on_failure(index, [&] {
          throw Failure(reader + " needs products of gradients, and " + failure.what());
        });
    }
  }

  void check_stand_ins()
  {
    std::size_t feeds = 0;
    for (auto next = taken.begin(); next != taken.end();) {
      const std::size_t index = (next++)->first;
      leave_on_failure(index, [&] {
        stand_ins.require(index, feeds);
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
  std::set<std::size_t> tried_;
  std::map<std::string, std::string> lengths_of_ones_;
  AtomsOfActions atoms_;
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

void list_variables(const std::vector<PlumedAction> &actions, Translations &taken,
                    PlumedTakeover &takeover)
{
  for (auto &[index, translation] : taken) {
    for (TranslatedValue &value : translation.values)
      takeover.variables.push_back({value.name_under(name_of(actions[index])),
                                    std::move(value.terms), value.factor, value.offset});
    const std::optional<SiteValues> &values = translation.site_values;
    if (!values || values->matrix || (values->link_cutoff != 0 && !values->vector)) continue;
    Colvar mean{values->vector.value_or(values->graph), reduction_named("mean")};
    mean.images = Images::all;
    takeover.by_atom.emplace(actions[index].label, std::move(mean));
  }
  for (const ExportedArray *array : takeover.rewriting.exports()) {
    Colvar exported{array->graph};
    exported.images = Images::all;
    takeover.variables.push_back({"values by atom", {std::move(exported)}});
  }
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
    if (wish == Takeover::all && decisions.is_costly(index))
      throw Failure("'takeover all' fails, since " + line +
                    (line == first ? "" : ". Before that, " + first));
    left[index] = line;
  }
  decisions.require_actions_left();

  PlumedTakeover takeover;
  takeover.rewriting = rewrite(input, decisions.stand_ins, decisions.gradients);
  report(actions, decisions, takeover);
  for (const auto &[index, line] : left) {
    takeover.log.push_back(line);
    if (decisions.is_costly(index))
      takeover.costly.push_back(actions[index].name + " (" + name_of(actions[index]) + ")");
  }
  for (const std::string &text : takeover.rewriting.differences) takeover.warnings.push_back(text);
  list_variables(actions, decisions.taken, takeover);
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
