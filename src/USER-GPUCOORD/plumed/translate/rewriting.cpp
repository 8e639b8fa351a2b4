#include "plumed/translate/rewriting.h"

#include "core/failure.h"
#include "plumed/read/limits.h"

#include <algorithm>

namespace gpucoord {
namespace {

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

// Where PLUMED 2.10 puts a component in label.*.
std::size_t place_in_wildcard(const std::string &component)
{
  static const Words order = {"lessthan", "morethan", "altmin", "min", "max",
                              "between",  "highest",  "lowest", "sum", "mean"};
  return std::find(order.begin(), order.end(), component.substr(0, component.find('-'))) -
         order.begin();
}

// PLUMED numbers the actions that have no label, and the number can reach files as "@3.bias".
bool shows_its_number(const PlumedAction &action, bool is_2_10)
{
  if (is_2_10 && action.is({"OUTPUT_CLUSTER", "PRINT_NDX"})) return action.label.empty();
  return action.label.empty() && !action.writes_rows() && !only_prepares_atoms(action) &&
         !action.is({"FLUSH", "UPDATE_IF", "INCLUDE", "UNITS", "RESTART", "LOAD"});
}

// Nothing that prepares atoms changes these.
bool reads_only_totals(const PlumedAction &action)
{
  return action.name == "ENERGY" || action.name == "VOLUME";
}

// PLUMED's start-up grows with the square of its actions, even of those that do nothing.
constexpr int many_definitions = 1000;

class Rewriter {
public:
  Rewriter(const PlumedInput &input, const StandIns &stand_ins, GradientPlan gradients)
      : stand_ins_(stand_ins), actions_(input.actions), taken_(stand_ins.taken),
        uses_(stand_ins.uses), is_2_10_(stand_ins.is_2_10)
  {
    result.gradients = std::move(gradients);
    result.input = input;
    result.input.actions.clear();
    const bool drops_atoms = !taken_.empty() && !others_use_atoms();
    const bool drops_plugin = takes_all_cuda_coordination();
    for (std::size_t k = 0; k < actions_.size(); ++k)
      if (shows_its_number(actions_[k], is_2_10_)) numbers_matter_until_ = k + 1;
    const bool is_long =
        std::count_if(actions_.begin(), actions_.end(), only_prepares_atoms) > many_definitions;
    skips_placeholders_ = is_long && !taken_.empty() && can_do_without_placeholders();
    std::vector<char> is_unused(actions_.size());
    if (skips_placeholders_ && !drops_atoms) is_unused = unused_definitions();
    for (index_ = 0; index_ < actions_.size(); ++index_) {
      const PlumedAction &action = actions_[index_];
      if (taken_.count(index_) != 0 || action.is({"WHOLEMOLECULES", "WRAPAROUND"})) add_positions();
      if (taken_.count(index_) != 0)
        stand_in(action, taken_.at(index_));
      else if ((drops_atoms && serves_only_others(action)) || is_unused[index_] != 0 ||
               (drops_plugin && loads_cuda_coordination(action)))
        drop(action);
      else if (is_hidden_from_wildcard(action))
        feed_extra_cv(action);
      else
        pass_on(action);
      if (!only_prepares_atoms(action)) labels_.push_back(label_of(action));
    }
    if (drops_atoms) result.input.needs_atoms.clear();
    for (const PlumedAction &action : actions_)
      if (drops_atoms && reads_only_totals(action)) result.input.needs_atoms = action.name;
    if (result.further_atoms != 0) spell_out_all_atoms();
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

  [[nodiscard]] bool serves_only_others(const PlumedAction &action) const
  {
    if (!action.is({"FIT_TO_TEMPLATE", "RESET_CELL"})) return only_prepares_atoms(action);
    return !uses_.has_wildcards() && !uses_.is_mentioned(action.label);
  }

  // Whether a reader of its vector may look for the atoms that it belongs to.
  [[nodiscard]] bool needs_group(std::size_t index) const
  {
    const std::string &label = actions_[index].label;
    const auto readers = stand_ins_.readers_by_atom(index);
    return std::any_of(readers.begin(), readers.end(), [&](const PlumedAction *reader) {
      return reader->value("DATA") == label || reader->value("ATOMS") == label;
    });
  }

  [[nodiscard]] bool others_use_atoms() const
  {
    if (!result.gradients.feeds.empty()) return true;
    for (const auto &entry : taken_)
      if (is_2_10_ ? needs_group(entry.first) : !stand_ins_.readers_by_atom(entry.first).empty())
        return true;
    const auto stays = [&](const PlumedAction &action) {
      return stand_ins_.stays(action) && !serves_only_others(action);
    };
    for (const PlumedAction &action : actions_) {
      // A plugin's action may take atoms by any keyword.
      if (stays(action) && !reads_only_totals(action) &&
          (needs_atoms(action) || loads_plugin(action)))
        return true;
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
  [[nodiscard]] std::vector<char> unused_definitions() const
  {
    std::vector<char> unused(actions_.size());
    const auto stays = [&](const PlumedAction &action) {
      const std::size_t index = &action - actions_.data();
      return (taken_.count(index) == 0 || taken_.at(index).is_read_by_atom) && unused[index] == 0;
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
      const bool names_any = action.name == "LOAD" ||
                             highest_listed_atom(action) > stand_ins_.atom_count ||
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

  void add_input(const std::string &label, const std::string &name, std::int64_t length = 0)
  {
    if (is_2_10_)
      add(name,
          {"PUT", "UNIT=number", "SHAPE=" + std::to_string(length), "MUTABLE", "PERIODIC=NO"});
    else
      add(label, {"EXTRACV", "NAME=" + name});
  }

  // This costs as many of PLUMED's numbers as COORDINATION or EXTRACV: a PUT has none.
  void add_value(const std::string &label, const std::string &feed)
  {
    add_input(label, feed);
    if (is_2_10_) add(label, {"COMBINE_SCALAR", "ARG=" + feed, "PERIODIC=NO"});
  }

  void add_feed(const std::string &label, const TranslatedValue &value, double scale = 1)
  {
    const std::size_t feed = result.feeds.size();
    const std::string name = feed_name(feed);
    result.feeds.push_back({name, scale * value.factor, scale * value.offset});
    const GradientPlan &plan = result.gradients;
    if (!std::binary_search(plan.feeds.begin(), plan.feeds.end(), feed)) {
      add_value(label, name);
      return;
    }
    const std::string bare = is_2_10_ ? name : name + "value_";
    add_input(bare, name);
    for (std::size_t term = 0; term < plan.terms(); ++term)
      add_input(GradientPlan::slope_name(feed, term), GradientPlan::slope_name(feed, term));
    add(label, plan.function_of(bare, feed));
  }

  // They come before any action that moves an atom to another image, so that we know their virial.
  void add_positions()
  {
    if (result.gradients.feeds.empty() || std::exchange(has_positions_, true)) return;
    const std::vector<std::int64_t> &atoms = result.gradients.atoms;
    for (std::size_t k = 0; k < atoms.size(); ++k)
      add(GradientPlan::position_name(k),
          {"POSITION", "ATOM=" + std::to_string(atoms[k]), "NOPBC"});
    if (is_2_10_) note_other_numbers();
    has_more_actions_ = !is_2_10_;
  }

  void add_vector(const std::string &label, const SiteValues &values)
  {
    result.arrays.push_back({label, ExportedArray::of(values.vector.value_or(values.graph))});
    add_input(label, label, result.arrays.back().values.size);
    if (!needs_group(index_) || uses_.is_label(label + "_grp")) return;
    for (const PlumedAction &owner : actions_)
      if (owner.label == values.list.label && !owner.label.empty())
        add(label + "_grp", {"GROUP", "ATOMS=" + owner.value(values.list.key)});
  }

  void add_separations(const std::string &label, const SiteValues &values)
  {
    const std::int64_t first = stand_ins_.atom_count + result.further_atoms + 1;
    result.arrays.push_back({label, ExportedArray::of(values.graph, {true}), first});
    const std::int64_t sites = result.arrays.back().values.size;
    Words words = {"XDISTANCES", "NOPBC", "LOWMEM"};
    for (std::int64_t k = 0; k < sites; ++k)
      words.push_back("ATOMS" + std::to_string(k + 1) + "=" + std::to_string(first + 2 * k) + "," +
                      std::to_string(first + 2 * k + 1));
    // The reductions have the label itself. A grid's header drops these braces, and so shows that
    // too.
    add("{" + label + "}", std::move(words));
    separations_.insert(label);
    result.further_atoms += 2 * sites;
    has_more_actions_ = true;
  }

  void spell_out_all_atoms()
  {
    const std::string all = "@mdatoms";
    for (PlumedAction &action : result.input.actions) {
      if (action.text.find(all) == std::string::npos) continue;
      for (std::string &word : action.words)
        for (std::size_t at = 0; (at = word.find(all)) != word.npos;)
          word.replace(at, all.size(), "1-" + std::to_string(stand_ins_.atom_count));
      action.rewrite();
    }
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
    if (is_2_10_ && (translation.is_shortcut || !translation.has_only_value()))
      note_missing_shortcuts();
    if (translation.file) result.files.push_back(*translation.file);
    const std::string label = label_of(action);
    const bool hands_over = translation.site_values && !stand_ins_.readers_by_atom(index_).empty();
    if (hands_over && is_2_10_) add_vector(label, *translation.site_values);
    if (hands_over && !is_2_10_) add_separations(label, *translation.site_values);
    if (translation.values.empty()) {
      if (!hands_over) drop(action);
    } else if (translation.has_only_value()) {
      const bool keeps_number = action.label.empty() && !has_more_actions_ && !skips_placeholders_;
      add_feed(keeps_number ? "" : label, translation.values.front());
    } else {
      add_components(label, translation.values);
    }
  }

  void add_components(const std::string &label, const std::vector<TranslatedValue> &values)
  {
    if (!stand_ins_.has_components(index_)) {
      for (const TranslatedValue &value : values) {
        components_[label].push_back(value.component);
        add_feed(label + "_" + value.component, value);
      }
      return;
    }
    // LOCALENSEMBLE alone names its components after its arguments. It averages a zero of the right
    // name with twice our value.
    has_more_actions_ = !is_2_10_;
    Words components, feeds;
    for (const TranslatedValue &value : values) {
      // Only a pattern finds a label with a dot, and PLUMED then wants the part before that too.
      const std::string stem = value.component.substr(0, value.component.find('.'));
      for (const std::string &name : {stem, value.component})
        if (constants_.insert(name).second) add(name, {"CONSTANT", "VALUE=0"});
      components.push_back(stem == value.component ? stem : "(" + escaped(value.component) + ")");
      feeds.push_back(feed_name(result.feeds.size()) + (is_2_10_ ? "twice_" : ""));
      add_feed(feeds.back(), value, 2);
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
    if (!has_more_actions_ || (argument != "*" && argument != "*.*")) return argument;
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
    if ((components_.empty() && !has_more_actions_) || !lists_arguments(word)) return false;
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

  bool adapt_data(const PlumedAction &action, std::string &word) const
  {
    if (separations_.empty() || key_of(word) != "DATA") return false;
    Words labels = split_list(value_of(word));
    // HISTOGRAM takes a list, whose entries lose a pair of braces.
    for (std::string &label : labels)
      if (separations_.count(label) != 0)
        label = action.name == "HISTOGRAM" ? "{{" + label + "}}" : "{" + label + "}";
    word = "DATA=" + joined(labels, ',');
    return true;
  }

  void pass_on(PlumedAction action)
  {
    bool changed = false;
    for (std::string &word : action.words)
      changed = adapt_arguments(word) || adapt_data(action, word) || changed;
    // Once our additions have shifted the numbers, all are given, so that no two are the same.
    const bool is_shifted = skips_placeholders_
                                ? !is_2_10_ && !action.is({"UNITS", "RESTART", "LOAD"})
                                : has_more_actions_ && index_ < numbers_matter_until_;
    if (action.label.empty() && is_shifted && action.name != "MOLINFO") {
      action.label = label_of(action);
      changed = true;
    }
    if (changed) action.rewrite();
    result.input.actions.push_back(std::move(action));
  }

  const StandIns &stand_ins_;
  const std::vector<PlumedAction> &actions_;
  const Translations &taken_;
  const PlumedUses &uses_;
  bool is_2_10_;
  std::size_t index_ = 0;
  std::size_t numbers_matter_until_ = 0;
  bool skips_placeholders_ = false;
  bool has_more_actions_ = false; // Than the user's input, so far, and for PLUMED 2.9.
  bool has_positions_ = false;
  Words labels_; // The user's, so far.
  std::map<std::string, Words>
      components_; // Of PLUMED 2.10's shortcuts that are taken over so far.
  std::set<std::string> constants_, separations_;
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

std::vector<const ExportedArray *> Rewriting::exports() const
{
  std::vector<const ExportedArray *> all;
  all.reserve(arrays.size());
  for (const ArrayFeed &array : arrays) all.push_back(&array.values);
  for (const SiteFile &file : files)
    for (const ExportedArray &array : file.arrays) all.push_back(&array);
  return all;
}

Rewriting rewrite(const PlumedInput &input, const StandIns &stand_ins, GradientPlan gradients)
{
  return Rewriter(input, stand_ins, std::move(gradients)).result;
}

} // namespace gpucoord
