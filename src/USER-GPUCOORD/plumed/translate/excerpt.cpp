#include "plumed/translate/excerpt.h"

#include <algorithm>

namespace gpucoord {
namespace {

bool has_virtual_atoms(const SiteLists &lists)
{
  for (const auto &list : lists)
    for (const SitePart &part : list.second)
      if (part.kind != SitePart::Kind::atoms) return true;
  return false;
}

} // namespace

PlumedExcerpts::PlumedExcerpts(const PlumedInput &input, const Translations &translated,
                               bool is_2_10)
    : actions_(input.actions), translated_(translated), is_2_10_(is_2_10)
{
  // PLUMED reads numbered keywords in quadratic time, and these actions change no sum of ours.
  constexpr std::size_t most_words_on_images = 500;
  std::size_t words_on_images = 0;
  for (std::size_t k = 0; k < actions_.size(); ++k) {
    const PlumedAction &action = actions_[k];
    by_label_.emplace(label_of(k), k);
    if (action.is({"WHOLEMOLECULES", "WRAPAROUND"})) {
      words_on_images += action.words.size();
      if (words_on_images <= most_words_on_images) settings_.push_back(k);
    } else if (action.is({"UNITS", "LOAD", "MOLINFO", "FIT_TO_TEMPLATE", "RESET_CELL"})) {
      if (!loads_cuda_coordination(action)) settings_.push_back(k);
    } else if (only_prepares_atoms(action) && action.name != "GROUP") {
      virtual_atoms_.push_back(k);
    }
  }
}

std::string PlumedExcerpts::label_of(std::size_t index) const
{
  const std::string &label = actions_[index].label;
  return label.empty() ? "gpucoord" + std::to_string(index) : label;
}

std::set<std::size_t> PlumedExcerpts::with_inputs(const std::vector<std::size_t> &sums) const
{
  std::set<std::size_t> all;
  for (std::vector<std::size_t> open = sums; !open.empty();) {
    const std::size_t index = open.back();
    open.pop_back();
    if (!all.insert(index).second) continue;
    for (const std::string &label : translated_.at(index).inputs)
      open.push_back(by_label_.at(label));
  }
  return all;
}

PlumedAction PlumedExcerpts::copy_of(std::size_t index) const
{
  PlumedAction action = actions_[index];
  // It changes no result, and 2.10 refuses it in some actions.
  if (is_2_10_)
    action.words.erase(std::remove(action.words.begin(), action.words.end(), "LOWMEM"),
                       action.words.end());
  if (translated_.count(index) != 0 ||
      std::binary_search(virtual_atoms_.begin(), virtual_atoms_.end(), index))
    action.label = label_of(index);
  return action;
}

PlumedAction PlumedExcerpts::with_lists(std::size_t index, const SiteLists &lists) const
{
  PlumedAction action = copy_of(index);
  const SiteLists &own = translated_.at(index).lists;
  const auto is_list = [&](const std::string &word) { return own.count(key_of(word)) != 0; };
  action.words.erase(std::remove_if(action.words.begin(), action.words.end(), is_list),
                     action.words.end());
  for (const auto &[key, sites] : lists) {
    Words entries;
    for (const SitePart &part : sites) {
      if (part.kind != SitePart::Kind::atoms)
        entries.push_back(label_of(virtual_atoms_.at(part.instance)));
      else
        for_each_id(part.ids, [&](std::int64_t id) { entries.push_back(std::to_string(id)); });
    }
    action.words.push_back(key + "=" + joined(entries, ','));
  }
  return action;
}

// Each action gets its own, since one vector may have served lists that are now cut differently.
void PlumedExcerpts::add_ones(std::size_t index, const OtherLists &lists, PlumedAction &action,
                              PlumedInput &excerpt) const
{
  const auto translation = translated_.find(index);
  if (translation == translated_.end()) return;
  for (const auto &[label, list] : translation->second.ones) {
    const std::size_t owner = by_label_.at(list.label);
    const SiteLists &of_owner =
        lists.count(owner) != 0 ? lists.at(owner) : translated_.at(owner).lists;
    const std::string own_label = "gpucoord" + std::to_string(index) + label;
    excerpt.actions.push_back(PlumedAction::of(
        {own_label + ":", "ONES", "SIZE=" + std::to_string(site_count(of_owner.at(list.key)))}));
    for (std::string &word : action.words) {
      if (key_of(word) != "ARG") continue;
      Words arguments = split_list(value_of(word));
      std::replace(arguments.begin(), arguments.end(), label, own_label);
      word = "ARG=" + joined(arguments, ',');
    }
  }
}

PlumedInput PlumedExcerpts::of(const std::vector<std::size_t> &sums, const OtherLists &lists) const
{
  std::map<std::size_t, PlumedAction> chosen;
  std::vector<const PlumedAction *> unread; // For the groups and virtual atoms that they name.
  const auto choose = [&](std::size_t index, PlumedAction action) {
    unread.push_back(&chosen.emplace(index, std::move(action)).first->second);
  };
  for (const std::size_t index : with_inputs(sums)) {
    // Virtual atoms are spelt out, since leaving some away changes the numbers of the others.
    const SiteLists &own = translated_.at(index).lists;
    const auto other = lists.find(index);
    choose(index, other != lists.end()     ? with_lists(index, other->second)
                  : has_virtual_atoms(own) ? with_lists(index, own)
                                           : copy_of(index));
  }
  const std::size_t last = chosen.rbegin()->first;
  for (const std::size_t index : settings_)
    if (index < last && (is_2_10_ || actions_[index].name != "LOAD")) choose(index, copy_of(index));
  while (!unread.empty()) {
    const PlumedAction &action = *unread.back();
    unread.pop_back();
    for (const std::string &word : action.words) {
      for (const std::string &entry : split_list(value_of(word))) {
        const auto named = by_label_.find(entry);
        if (named != by_label_.end() && chosen.count(named->second) == 0 &&
            only_prepares_atoms(actions_[named->second]))
          choose(named->second, copy_of(named->second));
      }
    }
  }
  PlumedInput excerpt;
  for (auto &entry : chosen) {
    add_ones(entry.first, lists, entry.second, excerpt);
    entry.second.rewrite();
    excerpt.actions.push_back(std::move(entry.second));
  }
  return excerpt;
}

} // namespace gpucoord
