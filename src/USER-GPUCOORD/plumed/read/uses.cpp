#include "plumed/read/uses.h"

#include "plumed/translate/translators.h"

#include <algorithm>

namespace gpucoord {
namespace {

bool may_name_actions(const std::string &key)
{
  static const std::set<std::string> others = {"",    "LABEL", "VAR",      "FUNC",
                                               "FMT", "NAME",  "NDX_GROUP"};
  return others.count(key) == 0 && key.find("FILE") == key.npos;
}

// Null if it is none; PLUMED will then say why.
std::shared_ptr<regex_t> compile(const std::string &pattern)
{
  auto compiled = std::make_unique<regex_t>();
  if (regcomp(compiled.get(), ("^" + pattern + "$").c_str(), REG_EXTENDED | REG_NOSUB) != 0)
    return nullptr;
  return {compiled.release(), [](regex_t *expression) {
            regfree(expression);
            delete expression;
          }};
}

std::string needed_by(const std::string &reader)
{
  return reader + " needs its derivatives by atom";
}

// A plugin's action may take its arguments by any keyword.
Words entries_of(const PlumedAction &action)
{
  Words entries = action.arguments();
  for (const std::string &word : action.words)
    if (may_name_actions(key_of(word)))
      for (const std::string &entry : split_list(value_of(word)))
        if (entry.find_first_of("*(@") != 0) entries.push_back(entry);
  return entries;
}

} // namespace

bool matches(const std::string &pattern, const std::string &name)
{
  const std::shared_ptr<regex_t> compiled = compile(pattern);
  return compiled && regexec(compiled.get(), name.c_str(), 0, nullptr, 0) == 0;
}

bool reads_products(const PlumedAction &action)
{
  return action.has({"ADAPTIVE=GEOM"}) || action.is({"DUMPPROJECTIONS", "REWEIGHT_GEOMFES"});
}

PlumedUses::PlumedUses(const std::vector<PlumedAction> &actions,
                       const std::set<std::string> &plugin_actions)

{
  for (const PlumedAction &action : actions) {
    if (!action.label.empty()) labels_.insert(action.label);
    for (const std::string &argument : action.arguments()) {
      mentions_.emplace(argument, Mention{&action, true});
      if (argument[0] == '(' && patterns_.count(argument) == 0)
        patterns_[argument] = compile(argument);
    }
    for (const std::string &word : action.words) {
      if (lists_arguments(word) || !may_name_actions(key_of(word))) continue;
      for (const std::string &entry : split_list(value_of(word)))
        if (entry.find_first_not_of("0123456789-:.") != entry.npos)
          mentions_.emplace(entry, Mention{&action, false});
    }
  }
  std::string of_all;
  for (const PlumedAction &action : actions)
    if (action.name == "EFFECTIVE_ENERGY_DRIFT") of_all = needed_by(action.name);
  // A plugin's copy of a sum that we know is checked instead.
  const auto is_unknown = [&](const PlumedAction &action) {
    return plugin_actions.count(action.name) != 0 && !is_candidate(action) &&
           action.name != "REWEIGHT_GEOMFES";
  };
  const auto of_derivatives = [&](const PlumedAction &action) {
    if (is_unknown(action))
      return action.title() + " may come from a LOAD, and may read its derivatives by atom";
    return action.name == "DUMPDERIVATIVES" ? needed_by(action.name) : "";
  };
  const auto of_products = [](const PlumedAction &action) {
    return !reads_products(action)         ? ""
           : action.has({"ADAPTIVE=GEOM"}) ? "ADAPTIVE=GEOM"
                                           : action.name;
  };
  readers_ = find_readers(actions, of_derivatives, of_all, is_unknown);
  product_readers_ = find_readers(actions, of_products, "", is_unknown);
}

// A need passes from each action to those that it takes.
std::vector<std::string>
PlumedUses::find_readers(const std::vector<PlumedAction> &actions, const Need &need_of,
                         std::string of_all,
                         const std::function<bool(const PlumedAction &)> &reads_any_keyword) const
{
  std::vector<std::string> readers(actions.size());
  std::map<std::string, std::string> by_label;
  for (std::size_t k = actions.size(); k-- > 0;) {
    const PlumedAction &action = actions[k];
    std::string &reader = readers[k] = of_all;
    if (const auto found = by_label.find(action.label); found != by_label.end())
      reader = found->second;
    const std::string passed_on = reader.empty() ? need_of(action) : reader;
    if (passed_on.empty()) continue;
    for (const std::string &argument :
         reads_any_keyword(action) ? entries_of(action) : action.arguments()) {
      if (argument.find_first_of("*(@") == 0) of_all = passed_on;
      by_label.emplace(argument.substr(0, argument.find('.')), passed_on);
      // PLUMED 2.10 calls a component label_name.
      by_label.emplace(is_label(argument) ? argument : argument.substr(0, argument.rfind('_')),
                       passed_on);
    }
  }
  return readers;
}

bool PlumedUses::has_label_ending(const std::string &end) const
{
  return std::any_of(labels_.begin(), labels_.end(), [&](const std::string &label) {
    return label.size() >= end.size() && label.substr(label.size() - end.size()) == end;
  });
}

std::vector<std::pair<std::string, PlumedUses::Mention>>
PlumedUses::mentions(const std::string &start) const
{
  auto last = mentions_.lower_bound(start);
  const auto first = last;
  while (last != mentions_.end() && starts_with(last->first, start)) ++last;
  return {first, last};
}

std::string PlumedUses::pattern_matching(const std::string &name) const
{
  for (const auto &[pattern, compiled] : patterns_)
    if (compiled && regexec(compiled.get(), name.c_str(), 0, nullptr, 0) == 0) return pattern;
  return "";
}

} // namespace gpucoord
