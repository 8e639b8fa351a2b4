#include "plumed/run/history.h"

#include "plumed/run/file_quirks.h"

#include <algorithm>
#include <charconv>

namespace gpucoord {
namespace {

// One, unless the keyword is a plain positive number.
std::int64_t period(const PlumedAction &action, const std::string &key)
{
  const std::string text = action.value(key);
  std::int64_t number = 1;
  const char *end = text.data() + text.size();
  return std::from_chars(text.data(), end, number).ptr == end && number > 0 ? number : 1;
}

bool keeps_history(const PlumedAction &action)
{
  return action.has({"PACE="}) ||
         action.is({"EXTENDED_LAGRANGIAN", "DRR", "EDS", "FISST", "LOGMFD", "OPT_", "VES_LINEAR",
                    "VES_DELTA", "HISTOGRAM", "AVERAGE", "ACCUMULATE", "COLLECT", "ADAPTIVE_PATH",
                    "CONVERT_TO_FES", "DUMPGRID", "DUMPCUBE", "EFFECTIVE_ENERGY_DRIFT", "READ"});
}

// Between its strides, such an action can be made to write its grid only by an update of its own,
// which a gate would keep from it.
bool skips_steps(const PlumedAction &action)
{
  return period(action, "STRIDE") > 1 && period(action, "PACE") > 1 &&
         !action.has({"CALC_WORK", "ADAPTIVE"});
}

// One if it learns its widths from every update.
std::int64_t pace_of(const PlumedAction &action)
{
  const bool adapts = action.has({"ADAPTIVE=", "SIGMA=ADAPTIVE"}) ||
                      (action.is({"OPES_METAD"}) && !action.has({"SIGMA="}));
  return adapts ? 1 : period(action, "PACE");
}

// A gate is an action, so it shifts the labels that PLUMED makes up for those after it.
bool gates_would_rename(const std::vector<PlumedAction> &actions)
{
  const bool wildcards = std::any_of(actions.begin(), actions.end(), [](const PlumedAction &a) {
    return a.value("ARG").find_first_of("*(@") != std::string::npos;
  });
  const auto label_shows = [&](const PlumedAction &a) {
    if (!a.label.empty() || a.writes_rows() || a.is({"FLUSH", "UPDATE_IF", "INCLUDE"}))
      return false;
    const bool plain_hills = a.name == "METAD" && !a.has({"GRID_RFILE", "GRID_WFILE", "TARGET"});
    return wildcards || (keeps_history(a) && !plain_hills);
  };
  return std::any_of(std::find_if(actions.begin(), actions.end(), keeps_history), actions.end(),
                     label_shows);
}

bool counts_calculations(const PlumedAction &action)
{
  return action.is({"METAINFERENCE", "MAZE_"}) || action.has({"DOSCORE"}) ||
         (action.name == "ABMD" && action.has({"NOISE"})) ||
         (action.name == "METAD" && action.has({"ACCELERATION"}));
}

bool remembers_calculations(const PlumedAction &action)
{
  return action.is({"MOVINGRESTRAINT", "ABMD", "COMMITTOR"}) || counts_calculations(action);
}

} // namespace

PlumedHistory::PlumedHistory(const PlumedInput &input, const std::string &suffix)
{
  const bool may_gate = !gates_would_rename(input.actions);
  for (const PlumedAction &action : input.actions) {
    if (action.writes_rows() && !action.value("FILE").empty())
      row_files.push_back(
          with_suffix(action.value("FILE"), ignores_suffix_and_restart(action) ? "" : suffix));
    const std::string name = action.name == "METAD" ? "METAD's ACCELERATION" : action.name;
    if (changed_by_trials.empty() && remembers_calculations(action)) changed_by_trials = name;
    if (changed_by_repeats.empty() && counts_calculations(action)) changed_by_repeats = name;
    prints = prints || (action.is({"PRINT", "DUMP"}) && !keeps_history(action));
    const bool gated = keeps_history(action) && may_gate && !skips_steps(action);
    if (keeps_history(action) && !gated)
      exposed.push_back(
          {action.name, pace_of(action), skips_steps(action) ? period(action, "STRIDE") : 1});
    // With labels, since a number that PLUMED made up might be one that an action has been given.
    const std::string gate = "UPDATE_IF LABEL=_gpucoord_gate" + std::to_string(text.size());
    text += gated ? gate + "_\n" + action.text + gate + "_end END\n" : action.text;
    has_gates = has_gates || gated;
  }
}

const PlumedHistory::Exposed *PlumedHistory::exposed_at(std::int64_t step) const
{
  const auto due = std::find_if(exposed.begin(), exposed.end(),
                                [&](const Exposed &action) { return step % action.pace == 0; });
  return due != exposed.end() ? &*due : nullptr;
}

} // namespace gpucoord
