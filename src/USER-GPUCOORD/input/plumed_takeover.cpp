#include "input/plumed_takeover.h"

#include "core/failure.h"

#include <algorithm>
#include <filesystem>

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

bool takes_images(const Translation &translation)
{
  for (const Colvar &term : translation.values.front().terms) {
    if (term.field.periodic) return true;
    for (const SiteList &side : term.field.side)
      for (const SitePart &part : side)
        if (part.whole == Whole::by_chain) return true;
  }
  return false;
}

class Decisions {
public:
  Decisions(const PlumedInput &input, PlumedOracle &oracle, const SimulatedSystem &system)
      : uses(input.actions), oracle_(oracle), sites_(oracle, system.atom_count, system.replica),
        system_(system)
  {
  }

  // Returns the reason if it is a neighbour sum that stays with PLUMED.
  std::string decide(const PlumedAction &action, std::size_t index)
  {
    std::string reason;
    try {
      if (is_neighbor_sum(action)) take(action, index);
    } catch (const Failure &failure) {
      reason = tidy(failure.what());
    }
    sites_.pass(action);
    if (action.name == "LOAD" && !loads_cuda_coordination(action))
      plugins_.push_back(in_capitals(std::filesystem::path(action.value("FILE")).stem()));
    return reason;
  }

  PlumedUses uses;
  std::map<std::size_t, Translation> taken;

private:
  void take(const PlumedAction &action, std::size_t index)
  {
    if (!uses.reader_of_derivatives(index).empty())
      throw Failure(uses.reader_of_derivatives(index) + " needs its derivatives by atom");
    for (const std::string &plugin : plugins_)
      if (plugin == action.name || plugin == action.name + "S")
        throw Failure("a LOAD may have redefined it");
    Translation translation = translate(action, sites_, oracle_, system_.replica);
    if (!system_.is_periodic && takes_images(translation))
      throw Failure("PLUMED takes periodic images even across the box's non-periodic boundary. "
                    "NOPBC avoids that, and so does a periodic box with a gap");
    require_stand_in(action, translation, feeds_, uses, oracle_.is_2_10_or_later());
    std::size_t terms = terms_;
    for (const TranslatedValue &value : translation.values) terms += value.terms.size();
    if (terms > max_colvars)
      throw Failure("we take at most " + std::to_string(max_colvars) + " variables");
    terms_ = terms;
    feeds_ += translation.values.size();
    taken.emplace(index, std::move(translation));
  }

  PlumedOracle &oracle_;
  PlumedSites sites_;
  SimulatedSystem system_;
  Words plugins_;
  std::size_t feeds_ = 0;
  std::size_t terms_ = 0;
};

} // namespace

PlumedTakeover take_over(const PlumedInput &input, Takeover wish, PlumedOracle &oracle,
                         const SimulatedSystem &system)
{
  Decisions decisions(input, oracle, system);
  const std::vector<PlumedAction> &actions = input.actions;
  // Nothing after the last neighbour sum needs to be followed.
  const std::size_t end =
      actions.rend() - std::find_if(actions.rbegin(), actions.rend(), is_neighbor_sum);
  Words left;
  for (std::size_t k = 0; k < end && wish != Takeover::none; ++k) {
    const std::string reason = decisions.decide(actions[k], k);
    if (reason.empty()) continue;
    left.push_back(actions[k].name + " (" + name_of(actions[k]) + ") stays with PLUMED: " + reason);
    if (wish == Takeover::all) throw Failure("'takeover all' fails, since " + left.back());
  }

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
  takeover.log.insert(takeover.log.end(), left.begin(), left.end());
  return takeover;
}

} // namespace gpucoord
