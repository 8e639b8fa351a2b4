#include "input/plumed_biases.h"

#include <algorithm>
#include <set>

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

const PlumedAction *bias_on(const std::vector<PlumedAction> &actions, const std::string &name)
{
  std::set<std::string> derived;
  const auto is_derived = [&](const std::string &argument) {
    if (argument.find_first_of("*(") == 0) return !derived.empty();
    return derived.count(argument.substr(0, argument.find('.'))) != 0;
  };
  for (const PlumedAction &action : actions) {
    const Words arguments = action.arguments();
    if (action.name != name && std::none_of(arguments.begin(), arguments.end(), is_derived))
      continue;
    if (is_bias(action)) return &action;
    derived.insert(action.label);
  }
  return nullptr;
}

} // namespace gpucoord
