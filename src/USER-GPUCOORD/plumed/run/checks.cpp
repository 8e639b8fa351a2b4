#include "plumed/run/checks.h"

#include "core/failure.h"
#include "plumed/translate/biases.h"

#include <cerrno>
#include <filesystem>
#include <sstream>
#include <system_error>

#include <unistd.h>

namespace gpucoord {
namespace {

void require_folder_of(const std::filesystem::path &file, const std::string &writer)
{
  const std::filesystem::path folder = "." / file.parent_path() / ".";
  if (access(file.c_str(), F_OK) == 0 || access(folder.c_str(), W_OK) == 0) return;
  const std::string reason = std::generic_category().message(errno);
  throw Failure(writer + " can't make " + file.string() + " in its folder: " + reason);
}

bool takes_any(const PlumedAction &action, const std::set<std::string> &labels)
{
  std::istringstream list(action.value("ARG"));
  for (std::string argument; std::getline(list, argument, ',');) {
    const bool pattern = argument.find_first_of("*(") == 0;
    if (pattern ? !labels.empty() : labels.count(argument.substr(0, argument.find('.'))) != 0)
      return true;
  }
  return false;
}

} // namespace

void refuse_typos(const PlumedInput &input)
{
  for (const PlumedAction &action : input.actions) {
    if (action.name.find(':') != std::string::npos)
      throw Failure("'" + action.words.front() + "' needs a space and an action after its colon");
    if (action.name == "EXTRACV" && action.value("NAME").empty())
      throw Failure("EXTRACV needs NAME= and a compute's ID, with no spaces between them");
  }
}

void refuse_atomic_derivatives(const PlumedInput &input)
{
  std::set<std::string> ours; // And what is computed from them.
  for (const PlumedAction &action : input.actions) {
    if (action.name != "EXTRACV" && !takes_any(action, ours)) continue;
    ours.insert(action.label);
    if (action.has({"ADAPTIVE=GEOM"}))
      throw Failure("ADAPTIVE=GEOM needs derivatives by atom, which an EXTRACV lacks, and would "
                    "give hills of no width: use ADAPTIVE=DIFF or a fixed SIGMA");
    if (action.name == "DUMPPROJECTIONS")
      throw Failure("DUMPPROJECTIONS needs derivatives by atom, which an EXTRACV lacks");
  }
}

void require_modules(const PlumedInput &input, const PlumedInstance &plumed)
{
  const struct {
    std::string name, sample;
    std::vector<std::string> prefixes;
  } modules[] = {{"opes", "OPES_METAD", {"OPES_", "ECV_"}},
                 {"ves", "VES_LINEAR_EXPANSION", {"VES_", "BF_", "TD_", "OPT_"}}};
  for (const PlumedAction &action : input.actions) {
    if (action.name == "LOAD") return; // It may supply anything.
    for (const auto &optional : modules)
      if (action.is(optional.prefixes) && plumed.query<int>("checkAction " + optional.sample) == 0)
        throw Failure(action.name + " needs PLUMED's " + optional.name +
                      " module, which this kernel lacks: set PLUMED_KERNEL to one configured with "
                      "--enable-modules=" +
                      optional.name);
  }
}

void require_output_folders(const PlumedInput &input, const std::string &log,
                            const std::string &suffix)
{
  if (!log.empty()) require_folder_of(log + suffix, "outfile");
  for (const PlumedAction &action : input.actions) {
    // Walkers' files may lie in another folder than their names say.
    if (!(action.writes_rows() || action.has({"PACE="})) || action.has({"WALKERS_"})) continue;
    for (const char *key : {"FILE", "GRID_WFILE", "GRID_WFILES", "STATE_WFILE"})
      for (const std::string &file : split_list(action.value(key)))
        require_folder_of(with_suffix(file, suffix), action.title());
  }
}

std::string find_biased_count(const PlumedInput &input, const std::set<std::string> &computes)
{
  const PlumedAction *count = first_biased(input.actions, [&](const PlumedAction &action) {
    return action.name == "CLUSTER_NATOMS" ||
           (action.name == "EXTRACV" && computes.count(action.value("NAME")) != 0);
  });
  return count != nullptr ? count->title() : "";
}

std::string action_that_moves_atoms(const PlumedInput &input)
{
  for (const PlumedAction &action : input.actions)
    if (action.is({"FIT_TO_TEMPLATE", "RESET_CELL"})) return action.name;
  return "";
}

} // namespace gpucoord
