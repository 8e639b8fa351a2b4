#include "plumed/translate/input.h"

#include <algorithm>

namespace gpucoord {
namespace {

void note_action(const PlumedAction &action, PlumedInput &input)
{
  const std::string &name = action.name;
  if (name == "INCLUDE") return;
  input.meaning += action.line_without({"RESTART", "GRID_RFILE", "STATE_RFILE"});
  if (name == "EXTRACV") input.extra_cvs.insert(action.value("NAME"));
  if (name == "RESTART") input.restart = !action.has({"NO"});
  input.has_energy = input.has_energy || name == "ENERGY";
  input.can_stop = input.can_stop || action.can_stop();
  if (input.needs_atoms.empty() && needs_atoms(action)) input.needs_atoms = name;
  input.has_walkers = input.has_walkers || action.has({"WALKERS_MPI"});
  input.restarts_an_action = input.restarts_an_action || action.has({"RESTART=YES"});
}

} // namespace

void set_keyword(PlumedInput &input, std::size_t index, const std::string &key,
                 const std::string &value)
{
  Words &words = input.actions[index].words;
  words.erase(std::remove_if(words.begin(), words.end(),
                             [&](const std::string &word) { return key_of(word) == key; }),
              words.end());
  if (!value.empty()) words.push_back(key + "=" + value);
  input.actions[index].rewrite();
  input.as_written = false;
}

bool needs_atoms(const PlumedAction &action)
{
  if (action.has({"ATOM", "GROUP", "SPECIES", "ENTITY"})) return true;
  for (const std::string &argument : action.arguments())
    for (const char *atomic : {"posx", "posy", "posz", "Box", "Masses", "Charges"})
      if (argument == atomic) return true;
  if (action.has({"ARG", "GRID=", "BIAS=", "DATA=", "USE_OUTPUT_DATA_FROM="})) return false;
  return !action.is({"UNITS", "RESTART", "EXTRACV", "FLUSH", "DEBUG", "LOAD", "INCLUDE", "CONSTANT",
                     "TIME", "READ", "ONES", "UPDATE_IF", "SELECTOR", "REFERENCE_", "REWEIGHT_",
                     "BF_", "TD_", "OPT_", "VES_"});
}

PlumedInput read_plumed_input(const std::string &file, const std::string &suffix)
{
  PlumedInput input;
  static_cast<PlumedText &>(input) = read_plumed_text(file, suffix);
  for (const PlumedAction &action : input.actions) note_action(action, input);
  return input;
}

} // namespace gpucoord
