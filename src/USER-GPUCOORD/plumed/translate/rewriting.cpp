#include "plumed/translate/rewriting.h"

#include "core/failure.h"
#include "plumed/read/limits.h"

#include <algorithm>

namespace gpucoord {
namespace {

std::string feed_name(std::size_t number) { return "_gpucoord" + std::to_string(number) + "_"; }

// As a regular expression that matches just this text.
std::string escaped(const std::string &text)
{
  std::string pattern;
  for (const char letter : text) {
    if (std::string_view(".[]()*+?|^$\\").find(letter) != std::string_view::npos) pattern += '\\';
    pattern += letter;
  }
  return pattern;
}

bool has_component(const TranslatedAction &translation, const std::string &name)
{
  return std::any_of(translation.values.begin(), translation.values.end(),
                     [&](const TranslatedValue &value) { return value.component == name; });
}

// Whether label_name is of another action, whose label starts like this one's.
bool is_of_another(const std::string &name, const std::string &label, const PlumedUses &uses)
{
  for (std::size_t end = label.size(); end != name.npos;) {
    end = name.find_first_of("._", end + 1);
    if (uses.is_label(name.substr(0, end))) return true;
  }
  return false;
}

void require_only_values_used(const PlumedInput &input, const Translations &taken,
                              std::size_t index, const PlumedUses &uses, bool is_2_10)
{
  const std::string &label = input.actions[index].label;
  const TranslatedAction &translation = taken.at(index);
  for (const auto &[name, mention] : uses.mentions(label)) {
    if (taken.count(mention.action - input.actions.data()) != 0) continue;
    const std::string rest = name.substr(std::min(name.size(), label.size() + 1));
    const char joint = name[label.size()];
    if (joint != '\0' && joint != '.' &&
        (joint != '_' || !is_2_10 || is_of_another(name, label, uses)))
      continue;
    const bool is_ours = joint == '\0'
                             ? translation.has_only_value() && mention.as_argument
                             : has_component(translation, rest) ||
                                   (joint == '.' && rest == "*" && !translation.values.empty());
    if (!is_ours || (is_2_10 && joint == '.' && !mention.as_argument))
      throw Failure(mention.action->title() + " uses " + name +
                    ", and we give PLUMED only the reductions");
  }
}

// Where PLUMED 2.10 puts a component in label.*.
std::size_t place_in_wildcard(const std::string &component)
{
  static const Words order = {"lessthan", "morethan", "altmin", "min", "max",
                              "between",  "highest",  "lowest", "sum", "mean"};
  return std::find(order.begin(), order.end(), component.substr(0, component.find('-'))) -
         order.begin();
}

// PLUMED numbers the actions that have no label, and the number can reach files as "@3.bias".
bool shows_its_number(const PlumedAction &action)
{
  return action.label.empty() && !action.writes_rows() && !only_prepares_atoms(action) &&
         !action.is({"FLUSH", "UPDATE_IF", "INCLUDE", "UNITS", "RESTART", "LOAD"});
}

// PLUMED's start-up grows with the square of its actions, even of those that do nothing.
constexpr int many_definitions = 1000;

class Rewriter {
public:
  Rewriter(const PlumedInput &input, const Translations &taken, const PlumedUses &uses,
           bool is_2_10, std::int64_t atom_count)
      : actions_(input.actions), taken_(taken), uses_(uses), is_2_10_(is_2_10)
  {
    result.input = input;
    result.input.actions.clear();
    const bool drops_atoms = !taken.empty() && !others_use_atoms();
    const bool drops_plugin = takes_all_cuda_coordination();
    for (std::size_t k = 0; k < actions_.size(); ++k)
      if (shows_its_number(actions_[k])) numbers_matter_until_ = k + 1;
    const bool is_long =
        std::count_if(actions_.begin(), actions_.end(), only_prepares_atoms) > many_definitions;
    skips_placeholders_ = is_long && !taken.empty() && can_do_without_placeholders();
    std::vector<char> is_unused(actions_.size());
    if (skips_placeholders_ && !drops_atoms) is_unused = unused_definitions(atom_count);
    for (index_ = 0; index_ < actions_.size(); ++index_) {
      const PlumedAction &action = actions_[index_];
      if (taken.count(index_) != 0)
        stand_in(action, taken.at(index_));
      else if ((drops_atoms && only_prepares_atoms(action)) || is_unused[index_] != 0 ||
               (drops_plugin && loads_cuda_coordination(action)))
        drop(action);
      else if (is_hidden_from_wildcard(action))
        feed_extra_cv(action);
      else
        pass_on(action);
      if (!only_prepares_atoms(action)) labels_.push_back(label_of(action));
    }
    if (drops_atoms) result.input.needs_atoms.clear();
  }

  Rewriting result;

private:
  [[nodiscard]] bool takes_all_cuda_coordination() const
  {
    bool any = false;
    for (std::size_t k = 0; k < actions_.size(); ++k) {
      if (!actions_[k].is({"CUDACOORDINATION"})) continue;
      if (taken_.count(k) == 0) return false;
      any = true;
    }
    return any;
  }

  [[nodiscard]] bool others_use_atoms() const
  {
    const auto stays = [&](const PlumedAction &action) {
      return taken_.count(&action - actions_.data()) == 0 && !only_prepares_atoms(action);
    };
    for (const PlumedAction &action : actions_) {
      // A plugin's action may take atoms by any keyword.
      if (stays(action) && (needs_atoms(action) || loads_plugin(action))) return true;
      if (!only_prepares_atoms(action) || action.label.empty()) continue;
      for (const auto &[name, mention] : uses_.mentions(action.label))
        if (name.substr(0, name.find('.')) == action.label && stays(*mention.action)) return true;
      // From 2.10 on, a virtual atom's coordinates are values.
      if (is_2_10_ && action.name != "GROUP" &&
          (uses_.is_mentioned("*.*") || !uses_.pattern_matching(action.label + ".x").empty()))
        return true;
    }
    return false;
  }

  // 2.9's numbers can be kept as labels. Those of 2.10 shift, which an argument or a grid would
  // show.
  [[nodiscard]] bool can_do_without_placeholders() const
  {
    if (!is_2_10_) return true;
    for (const auto &[name, mention] : uses_.mentions("@"))
      if (mention.as_argument) return false;
    return std::none_of(actions_.begin(), actions_.end(), [](const PlumedAction &action) {
      return action.label.empty() && action.has({"GRID_RFILE", "GRID_WFILE"});
    });
  }

  // The groups and virtual atoms that only our sums use. None, if they may be used without a label.
  [[nodiscard]] std::vector<char> unused_definitions(std::int64_t atom_count) const
  {
    std::vector<char> unused(actions_.size());
    const auto stays = [&](const PlumedAction &action) {
      const std::size_t index = &action - actions_.data();
      return taken_.count(index) == 0 && unused[index] == 0;
    };
    const auto is_used = [&](const std::string &label) {
      for (const auto &[name, mention] : uses_.mentions(label))
        if (name.substr(0, name.find('.')) == label && stays(*mention.action)) return true;
      return is_2_10_ &&
             (uses_.is_mentioned("*.*") || !uses_.pattern_matching(label + ".x").empty());
    };
    for (std::size_t k = actions_.size(); k-- > 0;) {
      const PlumedAction &action = actions_[k];
      if ((action.name == "GROUP" || is_virtual_atom(action)) && !action.label.empty())
        unused[k] = is_used(action.label) ? 0 : 1;
      const bool names_any = action.name == "LOAD" || highest_listed_atom(action) > atom_count ||
                             action.text.find("@allatoms") != std::string::npos ||
                             action.text.find("@replicas") != std::string::npos;
      if (stays(action) && names_any) return std::vector<char>(actions_.size());
    }
    return unused;
  }

  [[nodiscard]] std::string label_of(const PlumedAction &action) const
  {
    return action.label.empty() && !is_2_10_ ? "@" + std::to_string(index_) : action.label;
  }

  void add(const std::string &label, Words words)
  {
    if (!label.empty()) words.insert(words.begin(), label + ":");
    result.input.actions.push_back(PlumedAction::of(std::move(words)));
    result.input.as_written = false;
  }

  void drop(const PlumedAction &action)
  {
    result.input.as_written = false;
    if (is_2_10_ && skips_placeholders_) note_other_numbers();
    if (index_ >= numbers_matter_until_ || skips_placeholders_) return;
    // PLUMED 2.10 makes two actions of a CENTER.
    for (int k = 0; k < (is_2_10_ && action.name == "CENTER" ? 2 : 1); ++k)
      pass_on(placeholder_action());
  }

  // This costs as many of PLUMED's numbers as COORDINATION or EXTRACV: a PUT has none.
  void add_value(const std::string &label, const std::string &feed)
  {
    if (!is_2_10_) {
      add(label, {"EXTRACV", "NAME=" + feed});
      return;
    }
    add(feed, {"PUT", "UNIT=number", "SHAPE=0", "MUTABLE", "PERIODIC=NO"});
    add(label, {"COMBINE_SCALAR", "ARG=" + feed, "PERIODIC=NO"});
  }

  std::string new_feed(const TranslatedValue &value, double scale)
  {
    result.feeds.push_back(
        {feed_name(result.feeds.size()), scale * value.factor, scale * value.offset});
    return result.feeds.back().name;
  }

  // From 2.10 on, such an action stands for many, with values and numbers of their own.
  void note_missing_shortcuts()
  {
    if (uses_.is_mentioned("*") || uses_.is_mentioned("*.*"))
      result.differences.insert("ARG=* gives only the reductions of the sums that we compute, "
                                "where this PLUMED adds their values by atom or by pair");
    note_other_numbers();
  }

  void note_other_numbers()
  {
    if (index_ < numbers_matter_until_)
      result.differences.insert("the actions that have no label get other numbers than from this "
                                "PLUMED, as in @7.bias: give a label to any whose name shows in a "
                                "file");
  }

  void stand_in(const PlumedAction &action, const TranslatedAction &translation)
  {
    if (is_2_10_ && !translation.has_only_value()) note_missing_shortcuts();
    if (translation.values.empty()) {
      drop(action);
      return;
    }
    const std::string label = label_of(action);
    if (translation.has_only_value()) {
      const bool keeps_number = action.label.empty() && constants_.empty() && !skips_placeholders_;
      add_value(keeps_number ? "" : label, new_feed(translation.values.front(), 1));
      return;
    }
    Words &components = components_[label];
    for (const TranslatedValue &value : translation.values) components.push_back(value.component);
    if (is_2_10_) {
      for (const TranslatedValue &value : translation.values)
        add_value(label + "_" + value.component, new_feed(value, 1));
      return;
    }
    // LOCALENSEMBLE alone names its components after its arguments. It averages a zero of the right
    // name with twice our value.
    Words feeds;
    for (const TranslatedValue &value : translation.values) {
      if (constants_.insert(value.component).second) add(value.component, {"CONSTANT", "VALUE=0"});
      feeds.push_back(new_feed(value, 2));
      add_value(feeds.back(), feeds.back());
    }
    add(label, {"LOCALENSEMBLE", "NUM=2", "ARG1=" + joined(components, ','),
                "ARG2=" + joined(feeds, ',')});
  }

  // From 2.10 on, such an EXTRACV is a bare PUT, which wildcards pass over.
  [[nodiscard]] bool is_hidden_from_wildcard(const PlumedAction &action) const
  {
    return is_2_10_ && action.name == "EXTRACV" && action.label == action.value("NAME") &&
           (uses_.is_mentioned("*") || uses_.is_mentioned("*.*"));
  }

  void feed_extra_cv(const PlumedAction &action)
  {
    add_value(action.label, result.renamed[action.label] = "_gpucoord_" + action.label + "_");
  }

  [[nodiscard]] std::string argument_for_2_9(const std::string &argument) const
  {
    if (constants_.empty() || (argument != "*" && argument != "*.*")) return argument;
    Words choices;
    for (const std::string &label : labels_)
      choices.push_back(escaped(label) + "|" + escaped(label) + "\\..+");
    return "(" + joined(choices, '|') + ")";
  }

  [[nodiscard]] std::string argument_for_2_10(const std::string &argument) const
  {
    const std::size_t dot = argument.find('.');
    if (dot == argument.npos) return argument;
    const std::string label = argument.substr(0, dot);
    const std::string component = argument.substr(dot + 1);
    if (label == "*") {
      const bool is_ours = std::any_of(components_.begin(), components_.end(), [&](const auto &of) {
        return std::count(of.second.begin(), of.second.end(), component) != 0;
      });
      return is_ours ? "(.*[._]" + escaped(component) + ")" : argument;
    }
    const auto found = components_.find(label);
    if (found == components_.end()) return argument;
    std::multimap<std::size_t, std::string> in_order;
    for (const std::string &name : component == "*" ? found->second : Words{component})
      in_order.emplace(place_in_wildcard(name), name);
    Words names;
    for (const auto &entry : in_order) names.push_back(label + "_" + entry.second);
    return joined(names, ',');
  }

  // Returns whether it has changed.
  bool adapt_arguments(std::string &word) const
  {
    if (components_.empty() || !lists_arguments(word)) return false;
    std::string list = value_of(word);
    const std::string prefix = starts_with(list, "@replicas:") ? "@replicas:" : "";
    Words entries = split_list(list.erase(0, prefix.size()));
    bool changed = false;
    for (std::string &entry : entries) {
      Words arguments = prefix.empty() ? Words{entry} : split_list(entry);
      for (std::string &argument : arguments) {
        const std::string adapted =
            is_2_10_ ? argument_for_2_10(argument) : argument_for_2_9(argument);
        if (std::exchange(argument, adapted) != adapted) changed = true;
      }
      const bool needs_braces = !prefix.empty() || entry.find_first_of(" ,{") != entry.npos;
      entry = needs_braces ? "{" + joined(arguments, ',') + "}" : joined(arguments, ',');
    }
    if (changed) word = key_of(word) + "=" + prefix + joined(entries, ',');
    return changed;
  }

  void pass_on(PlumedAction action)
  {
    bool changed = false;
    for (std::string &word : action.words) changed = adapt_arguments(word) || changed;
    // Once our additions have shifted the numbers, all are given, so that no two are the same.
    const bool is_shifted = skips_placeholders_
                                ? !is_2_10_ && !action.is({"UNITS", "RESTART", "LOAD"})
                                : !constants_.empty() && index_ < numbers_matter_until_;
    if (action.label.empty() && is_shifted && action.name != "MOLINFO") {
      action.label = label_of(action);
      changed = true;
    }
    if (changed) action.rewrite();
    result.input.actions.push_back(std::move(action));
  }

  const std::vector<PlumedAction> &actions_;
  const Translations &taken_;
  const PlumedUses &uses_;
  bool is_2_10_;
  std::size_t index_ = 0;
  std::size_t numbers_matter_until_ = 0;
  bool skips_placeholders_ = false;
  Words labels_;                            // The user's, so far.
  std::map<std::string, Words> components_; // Of the actions taken over so far.
  std::set<std::string> constants_;
};

} // namespace

bool loads_cuda_coordination(const PlumedAction &action)
{
  return action.name == "LOAD" &&
         in_capitals(action.value("FILE")).find("CUDACOORDINATION") != std::string::npos;
}

bool loads_plugin(const PlumedAction &action)
{
  return action.name == "LOAD" && !loads_cuda_coordination(action);
}

void require_stand_in(const PlumedInput &input, const Translations &taken, std::size_t index,
                      std::size_t first_feed, const PlumedUses &uses, bool is_2_10)
{
  const PlumedAction &action = input.actions[index];
  const TranslatedAction &translation = taken.at(index);
  if (!action.label.empty() && (translation.site_values || !translation.has_only_value()))
    require_only_values_used(input, taken, index, uses, is_2_10);
  Words added;
  for (std::size_t k = 0; k < translation.values.size(); ++k)
    added.push_back(feed_name(first_feed + k));
  if (!translation.has_only_value()) {
    if (action.label.empty()) throw Failure("it has no label");
    if (is_2_10 && !uses.pattern_matching(action.label).empty())
      throw Failure("ARG=" + uses.pattern_matching(action.label) + " matches its values by atom");
    for (const auto &[name, mention] : uses.mentions("@"))
      if (is_2_10 && mention.as_argument)
        throw Failure(name + " would be another action: give that one a label");
    for (const TranslatedValue &value : translation.values) {
      if (!is_2_10) added.push_back(value.component);
      if (is_2_10 && uses.is_mentioned("*." + value.component) &&
          uses.has_label_ending("_" + value.component))
        throw Failure("ARG=*." + value.component + " would also take a label that ends like that");
    }
  } else if (!is_2_10) {
    return;
  }
  for (const std::string &name : added) {
    if (uses.is_label(name))
      throw Failure("we need the label '" + name + "' for it, which another action has");
    if (const std::string pattern = uses.pattern_matching(name); !pattern.empty())
      throw Failure("ARG=" + pattern + " would also match '" + name + "', which we add");
  }
}

Rewriting rewrite(const PlumedInput &input, const Translations &taken, const PlumedUses &uses,
                  bool is_2_10, std::int64_t atom_count)
{
  return Rewriter(input, taken, uses, is_2_10, atom_count).result;
}

} // namespace gpucoord
