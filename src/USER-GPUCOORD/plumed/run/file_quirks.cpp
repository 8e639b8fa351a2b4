#include "plumed/run/file_quirks.h"

#include "bias/file_ledger.h"

#include <algorithm>

namespace gpucoord {
namespace {

Words possible_outputs(const PlumedAction &action)
{
  Words files;
  if (action.name == "EXTERNAL" || action.name == "READ") return files;
  for (const std::string &word : action.words)
    if (key_of(word).find("RFILE") == std::string::npos)
      for (const std::string &entry : split_list(value_of(word))) files.push_back(entry);
  return files;
}

} // namespace

bool ignores_suffix_and_restart(const PlumedAction &action)
{
  return action.name == "DUMPPROJECTIONS";
}

void add_ignored_suffix(PlumedInput &input, const std::string &suffix)
{
  for (std::size_t k = 0; k < input.actions.size(); ++k) {
    if (!ignores_suffix_and_restart(input.actions[k])) continue;
    const std::string file = input.actions[k].value("FILE");
    if (!file.empty()) set_keyword(input, k, "FILE", with_suffix(file, suffix));
  }
}

std::string harm_of_ranks(const PlumedInput &input, const std::string &log)
{
  Words files = {log};
  for (const PlumedAction &action : input.actions) {
    if (action.name == "DUMPPROJECTIONS" || action.name == "DRR")
      return "every rank would write the files of " + action.name;
    const Words own = possible_outputs(action);
    files.insert(files.end(), own.begin(), own.end());
  }
  // Each rank opens it, and zlib writes an empty stream at its start for those that are silent.
  const auto compressed = std::find_if(files.begin(), files.end(), is_compressed);
  return compressed == files.end() ? "" : "the other ranks would overwrite " + *compressed;
}

} // namespace gpucoord
