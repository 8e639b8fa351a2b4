#include "plumed/run/replicas.h"

#include "core/failure.h"
#include "plumed/translate/rewriting.h"

namespace gpucoord {
namespace {

constexpr std::string_view list_marker = "@replicas:";

// The list is of the actions whose source uses PLUMED's communicator between replicas.
ReplicaNeed need_of(const PlumedAction &action)
{
  if (action.is({"ENSEMBLE", "METAINFERENCE", "CALIBER", "GATHER_REPLICAS", "REWEIGHT_WHAM", "WHAM",
                 "RESCALE", "EMMI", "SHADOW", "LOGMFD"}))
    return {action.name, true, true};
  for (const char *keyword : {"DOSCORE", "ENSEMBLE"})
    if (action.has({keyword})) return {keyword, true, true};
  for (const char *keyword : {"WALKERS_MPI", "MULTIPLE_WALKERS"})
    if (action.has({keyword})) return {keyword, true, false};
  if (action.name == "MAXENT") return {action.name, true, false};
  // These only ask which replica they are in.
  if (action.name == "DIMER") return {action.name, false, false};
  for (const char *keyword : {"RECT", "REPLICA"})
    if (!action.value(keyword).empty()) return {keyword, false, false};
  if (action.name == "PLUMED" || (action.name == "LOAD" && !loads_cuda_coordination(action)))
    return {action.name, false, true};
  return {};
}

std::string own_entry(const std::string &text, std::size_t replica)
{
  if (!starts_with(text, list_marker)) return text;
  const Words entries = split_list(text.substr(list_marker.size()));
  if (replica >= entries.size())
    throw Failure(text + " has no entry for partition " + std::to_string(replica));
  return entries[replica];
}

// As in PLUMED, the list may be the whole value, or an item of a value that is a list itself.
std::string own_value(const std::string &value, std::size_t replica)
{
  std::string whole = own_entry(value, replica);
  if (whole.find(list_marker) == std::string::npos) return whole;
  std::string items;
  for (const std::string &item : split_list(whole))
    items += (items.empty() ? "" : ",") + own_entry(item, replica);
  return items;
}

} // namespace

ReplicaNeed replica_need(const PlumedInput &input)
{
  ReplicaNeed all;
  for (const PlumedAction &action : input.actions) {
    const ReplicaNeed need = need_of(action);
    if (all.word.empty() || (need.is_certain && !all.is_certain)) all.word = need.word;
    all.is_certain = all.is_certain || need.is_certain;
    all.in_calculation = all.in_calculation || need.in_calculation;
  }
  return all;
}

PlumedInput for_partition(PlumedInput input, const std::string &suffix)
{
  const std::size_t replica = suffix.empty() ? 0 : std::stoul(suffix.substr(1));
  for (PlumedAction &action : input.actions) {
    for (std::string &word : action.words) {
      const std::string value = value_of(word);
      if (value.find(list_marker) == std::string::npos) continue;
      word.replace(word.size() - value.size(), value.size(), own_value(value, replica));
      action.rewrite();
      input.as_written = false;
    }
  }
  return input;
}

void write_in_all_replicas(PlumedInput &input, const PlumedInstance &plumed)
{
  const bool is_2_10_or_later = plumed.query<int>("checkAction PUT") != 0;
  for (std::size_t k = 0; k < input.actions.size() && !is_2_10_or_later; ++k)
    if (input.actions[k].is(
            {"DUMPGRID", "DUMPCUBE", "GRID_TO_XYZ", "OUTPUT_ANALYSIS_DATA_TO_COLVAR"}) &&
        !input.actions[k].has({"REPLICA="}))
      set_keyword(input, k, "REPLICA", "all");
}

} // namespace gpucoord
