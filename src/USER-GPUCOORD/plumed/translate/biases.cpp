#include "plumed/translate/biases.h"

#include "plumed/read/uses.h"

#include <algorithm>
#include <map>

namespace gpucoord {

bool is_bias(const PlumedAction &action)
{
  return action.is({"ABMD",
                    "BIASVALUE",
                    "CALIBER",
                    "DRR",
                    "EDS",
                    "EXTENDED_LAGRANGIAN",
                    "EXTERNAL",
                    "FISST",
                    "FUNNEL",
                    "LOGMFD",
                    "LOWER_WALLS",
                    "MAXENT",
                    "MAZE_OPTIMIZER_BIAS",
                    "METAD",
                    "METAINFERENCE",
                    "MOVINGRESTRAINT",
                    "OPES_",
                    "PBMETAD",
                    "RESCALE",
                    "RESTRAINT",
                    "UPPER_WALLS",
                    "VES_DELTA_F",
                    "VES_LINEAR_EXPANSION"});
}

bool only_reads_values(const PlumedAction &action)
{
  static const std::set<std::string> names = {
      "ANN",       "AVERAGE",       "COMBINE",       "CUSTOM",        "ENSEMBLE", "FUNCPATHGENERAL",
      "HISTOGRAM", "MATHEVAL",      "PIECEWISE",     "PYTORCH_MODEL", "SORT",     "STATS",
      "UPDATE_IF", "REWEIGHT_BIAS", "REWEIGHT_METAD"};
  return names.count(action.name) != 0 || action.writes_rows() || action.is({"ECV_"});
}

// A newer PLUMED may have biases that we don't know, and those take an argument.
bool may_bias(const std::vector<PlumedAction> &actions)
{
  return std::any_of(actions.begin(), actions.end(), [](const PlumedAction &action) {
    if (is_bias(action) || action.is({"LOAD", "PLUMED"})) return true;
    return !action.arguments().empty() && !only_reads_values(action);
  });
}

const PlumedAction *first_biased(const std::vector<PlumedAction> &actions,
                                 const std::function<bool(const PlumedAction &)> &is_wanted)
{
  std::map<std::string, const PlumedAction *> source_of; // By label.
  const auto source_behind = [&](const std::string &argument) {
    if (argument == "*" || argument == "*.*") return source_of.begin();
    if (argument[0] != '(') return source_of.find(argument.substr(0, argument.find('.')));
    return std::find_if(source_of.begin(), source_of.end(),
                        [&](const auto &entry) { return matches(argument, entry.first); });
  };
  for (const PlumedAction &action : actions) {
    if (is_wanted(action)) source_of[action.label] = &action;
    if (source_of.empty() || action.writes_rows()) continue;
    for (const std::string &argument : action.arguments()) {
      const auto found = source_behind(argument);
      if (found == source_of.end()) continue;
      if (is_bias(action)) return found->second;
      source_of.emplace(action.label, found->second);
    }
  }
  return nullptr;
}

} // namespace gpucoord
