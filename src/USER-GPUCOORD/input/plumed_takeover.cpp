#include "input/plumed_takeover.h"

#include "core/failure.h"

#include <algorithm>
#include <filesystem>
#include <utility>

namespace gpucoord {
namespace {

std::string some_of(const Words &labels)
{
  constexpr std::size_t most = 6;
  std::string text;
  for (std::size_t k = 0; k < std::min(labels.size(), most); ++k)
    text += (k == 0 ? "" : ", ") + labels[k];
  return labels.size() > most ? text + " and " + std::to_string(labels.size() - most) + " more"
                              : text;
}

std::string name_of(const PlumedAction &action)
{
  return action.label.empty() ? "line " + std::to_string(action.line) : action.label;
}

// On one line, and without the place in PLUMED's source.
std::string tidy(std::string reason)
{
  const std::size_t start = reason.find("PLUMED says:");
  const std::size_t gist = reason.find("ERROR in input");
  if (start != reason.npos && gist != reason.npos && reason.find(" : ", gist) != reason.npos)
    reason = reason.substr(0, start) + "PLUMED says:" + reason.substr(reason.find(" : ", gist) + 2);
  std::replace(reason.begin(), reason.end(), '\n', ' ');
  return reason.erase(reason.find_last_not_of(' ') + 1);
}

bool takes_images(const Field &field)
{
  if (field.periodic) return true;
  for (const SiteList *side : field.sides())
    for (const SitePart &part : *side)
      if (part.whole == Whole::by_chain) return true;
  return false;
}

bool takes_images(const TranslatedAction &translation)
{
  if (translation.site_values) return takes_images(translation.site_values->field);
  const std::vector<Colvar> &terms = translation.values.front().terms;
  return std::any_of(terms.begin(), terms.end(),
                     [](const Colvar &term) { return takes_images(term.field); });
}

class Decisions {
public:
  struct Left {
    std::size_t index;
    std::string line; // For the log.
  };

  Decisions(const PlumedInput &input, PlumedOracle &oracle, const SimulatedSystem &system)
      : uses(input.actions), input_(input), oracle_(oracle),
        sites_(oracle, system.atom_count, system.replica), system_(system)
  {
  }

  void decide()
  {
    const std::vector<PlumedAction> &actions = input_.actions;
    // Nothing after the last candidate needs to be followed.
    const std::size_t end =
        actions.rend() - std::find_if(actions.rbegin(), actions.rend(), is_candidate);
    for (std::size_t k = 0; k < end; ++k) {
      const PlumedAction &action = actions[k];
      if (is_candidate(action)) leave_on_failure(k, [&] { take(action, k); });
      sites_.pass(action);
      if (action.name == "LOAD" && !loads_cuda_coordination(action))
        plugins_.push_back(in_capitals(std::filesystem::path(action.value("FILE")).stem()));
    }
    // An action that stays needs its inputs to stay too, and they need theirs.
    for (std::size_t before = 0; std::exchange(before, taken.size()) != taken.size();)
      check_stand_ins();
  }

  // Better than PLUMED's complaint about a line that it can't understand.
  void require_actions_left() const
  {
    for (const Left &one : left) {
      const std::string &name = input_.actions[one.index].name;
      if (!plugins_.empty() || name == "CUDACOORDINATION" || oracle_.has_action(name)) continue;
      const bool is_first = &one == &left.front();
      throw Failure("this PLUMED was built without " + name + ", yet " + one.line +
                    (is_first ? "" : ". Before that, " + left.front().line));
    }
  }

  PlumedUses uses;
  Translations taken;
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
      for (const std::string &plugin : plugins_)
        if (plugin == action.name || plugin == action.name + "S")
          throw Failure("a LOAD may have redefined it");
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
    if (!uses.reader_of_derivatives(index).empty())
      throw Failure(uses.reader_of_derivatives(index) + " needs its derivatives by atom");
    if (!system_.is_periodic && takes_images(translation))
      throw Failure("PLUMED takes periodic images even across the box's non-periodic boundary. "
                    "NOPBC avoids that, and so does a periodic box with a gap");
    std::size_t terms = terms_;
    for (const TranslatedValue &value : translation.values) terms += value.terms.size();
    if (terms > max_colvars)
      throw Failure("we take at most " + std::to_string(max_colvars) + " variables");
    terms_ = terms;
    taken.emplace(index, std::move(translation));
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
  Words plugins_;
  std::size_t terms_ = 0;
};

} // namespace

PlumedTakeover take_over(const PlumedInput &input, Takeover wish, PlumedOracle &oracle,
                         const SimulatedSystem &system)
{
  Decisions decisions(input, oracle, system);
  const std::vector<PlumedAction> &actions = input.actions;
  if (wish != Takeover::none) decisions.decide();
  std::map<std::size_t, std::string> left;
  for (const auto &[index, line] : decisions.left) {
    const std::string &first = decisions.left.front().line;
    if (wish == Takeover::all && is_neighbor_sum(actions[index]))
      throw Failure("'takeover all' fails, since " + line +
                    (line == first ? "" : ". Before that, " + first));
    left[index] = line;
  }
  decisions.require_actions_left();

  PlumedTakeover takeover;
  takeover.rewriting = rewrite(input, decisions.taken, decisions.uses, oracle.is_2_10_or_later());
  std::map<std::pair<std::string, std::string>, Words> by_remark_and_kind;
  for (auto &[index, translation] : decisions.taken) {
    const PlumedAction &action = actions[index];
    by_remark_and_kind[{"", action.name}].push_back(name_of(action));
    if (!translation.remark.empty())
      by_remark_and_kind[{translation.remark, action.name}].push_back(name_of(action));
    for (TranslatedValue &value : translation.values)
      takeover.variables.push_back(
          {name_of(action) + (value.component.empty() ? "" : ".") + value.component,
           std::move(value.terms)});
  }
  for (const auto &[key, labels] : by_remark_and_kind)
    takeover.log.push_back(key.second + " (" + some_of(labels) + ") " +
                           (key.first.empty() ? "is taken over" : key.first));
  for (const auto &entry : left) takeover.log.push_back(entry.second);
  return takeover;
}

} // namespace gpucoord
