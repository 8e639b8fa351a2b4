#include "plumed/translate/stand_ins.h"

#include "core/failure.h"
#include "plumed/read/limits.h"
#include "plumed/translate/rewriting.h"

#include <algorithm>

namespace gpucoord {

namespace {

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

} // namespace

StandIns::StandIns(const PlumedInput &input, const Translations &taken, const PlumedUses &uses,
                   bool is_2_10, std::int64_t atom_count)
    : actions(input.actions), taken(taken), uses(uses), is_2_10(is_2_10), atom_count(atom_count)
{
  for (std::size_t k = 0; k < actions.size(); ++k) by_label_.emplace(actions[k].label, k);
}

// Other shortcuts of 2.10 look for the further actions that a label stands for there.
bool StandIns::can_hand_over(const TranslatedAction &translation,
                             const PlumedUses::Mention &mention) const
{
  if (!translation.is_read_by_atom || !translation.site_values || translation.has_only_value())
    return false;
  const SiteValues &values = *translation.site_values;
  const PlumedAction &reader = *mention.action;
  if (is_2_10)
    return values.vector && (mention.as_argument || reader.writes_rows() ||
                             reader.is({"HISTOGRAM", "MULTICOLVARDENS", "KDE", "CENTER"}));
  const bool is_one_number =
      values.problem.empty() && values.weights == SiteValues::Weights::none &&
      values.link_cutoff == 0 && values.action != "DENSITY" && values.action != "MOLECULES";
  return is_one_number && reader.is({"HISTOGRAM", "MULTICOLVARDENS"}) && reader.has({"DATA="}) &&
         !mention.as_argument;
}

std::vector<const PlumedAction *> StandIns::readers_by_atom(std::size_t index) const
{
  const std::string &label = actions[index].label;
  std::vector<const PlumedAction *> readers;
  if (label.empty()) return readers;
  for (const auto &[name, mention] : uses.mentions(label))
    if (name == label && stays(*mention.action) && can_hand_over(taken.at(index), mention))
      readers.push_back(mention.action);
  return readers;
}

void StandIns::require_only_ours_used(std::size_t index) const
{
  const std::string &label = actions[index].label;
  const TranslatedAction &translation = taken.at(index);
  const bool has_underscores = !has_components(index);
  for (const auto &[name, mention] : uses.mentions(label)) {
    if (!stays(*mention.action)) continue;
    const std::string rest = name.substr(std::min(name.size(), label.size() + 1));
    const char joint = name[label.size()];
    if (joint != '\0' && joint != '.' &&
        (joint != '_' || !has_underscores || is_of_another(name, label, uses)))
      continue;
    const bool is_ours = joint == '\0'
                             ? (translation.has_only_value() && mention.as_argument) ||
                                   can_hand_over(translation, mention)
                             : has_component(translation, rest) ||
                                   (joint == '.' && rest == "*" && !translation.values.empty());
    if (!is_ours || (has_underscores && joint == '.' && !mention.as_argument))
      throw Failure(mention.action->title() + " uses " + name + " in a form that we can't give it");
  }
}

void StandIns::require_free_names(std::size_t index, std::size_t first_feed) const
{
  const PlumedAction &action = actions[index];
  const TranslatedAction &translation = taken.at(index);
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
    if (is_2_10 && has_components(index) && (uses.is_mentioned("*") || uses.is_mentioned("*.*")))
      throw Failure("ARG=* would also take the actions that we add for it");
    for (const TranslatedValue &value : translation.values) {
      if (has_components(index))
        added.insert(added.end(),
                     {value.component, value.component.substr(0, value.component.find('.'))});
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

void StandIns::require_writable(std::size_t index) const
{
  for (const std::string &label : taken.at(index).inputs)
    if (const auto input = taken.find(by_label_.at(label));
        input == taken.end() || !input->second.is_read_by_atom)
      throw Failure("it takes " + actions[by_label_.at(label)].title() +
                    ", which stays with PLUMED");
  int open = 0;
  for (std::size_t k = 0; k < index; ++k)
    if (actions[k].name == "UPDATE_IF") open += actions[k].has({"END"}) ? -1 : 1;
  if (open > 0) throw Failure("an UPDATE_IF decides when it writes");
}

// PLUMED 2.9 gets each value as the separation of two further atoms, after LAMMPS's.
void StandIns::require_room_for_atoms(std::size_t index) const
{
  // It reads their keywords in quadratic time: some seconds for so many.
  constexpr std::int64_t most_sites = 50000;
  const std::string reader = readers_by_atom(index).front()->title();
  const auto &values = taken.at(index).site_values;
  if (values && site_count(values->sites()) > most_sites)
    throw Failure(reader + " takes its values by atom, of which PLUMED 2.9 can be given " +
                  std::to_string(most_sites));
  for (const PlumedAction &action : actions) {
    const bool takes_all =
        loads_plugin(action) ||
        action.is({"FIT_TO_TEMPLATE", "RESET_CELL", "DUMPMASSCHARGE", "PLUMED"}) ||
        action.text.find("@allatoms") != std::string::npos ||
        highest_listed_atom(action) > atom_count;
    if (takes_all && stays(action))
      throw Failure(reader +
                    " takes its values by atom, which reach PLUMED 2.9 as further atoms, and " +
                    action.title() + " might notice those");
  }
}

void StandIns::require(std::size_t index, std::size_t first_feed) const
{
  const TranslatedAction &translation = taken.at(index);
  if (translation.file) return require_writable(index);
  if (!actions[index].label.empty() &&
      (translation.site_values || translation.is_shortcut || !translation.has_only_value()))
    require_only_ours_used(index);
  if (!is_2_10 && !readers_by_atom(index).empty()) require_room_for_atoms(index);
  require_free_names(index, first_feed);
}

} // namespace gpucoord
