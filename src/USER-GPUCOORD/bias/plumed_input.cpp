#include "bias/plumed_input.h"

#include "core/failure.h"

#include <algorithm>
#include <cctype>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <iterator>
#include <sstream>
#include <vector>

namespace gpucoord {
namespace {

using Words = std::vector<std::string>;

std::string upper(std::string text)
{
  for (char &letter : text)
    letter = static_cast<char>(std::toupper(static_cast<unsigned char>(letter)));
  return text;
}

bool starts_with_any(const std::string &word, const Words &prefixes)
{
  return std::any_of(prefixes.begin(), prefixes.end(), [&](const std::string &prefix) {
    return upper(word).compare(0, prefix.size(), prefix) == 0;
  });
}

bool has_word(const Words &words, const Words &prefixes)
{
  return std::any_of(words.begin() + 1, words.end(),
                     [&](const std::string &word) { return starts_with_any(word, prefixes); });
}

std::string value_of(const Words &words, const std::string &key)
{
  for (auto word = words.begin(); word != words.end(); ++word) {
    if (!starts_with_any(*word, {key + "="})) continue;
    std::string value = word->substr(key.size() + 1);
    while (value[0] == '{' && value.back() != '}' && word + 1 != words.end())
      value += " " + *++word;
    value.erase(
        std::remove_if(value.begin(), value.end(), [](char c) { return c == '{' || c == '}'; }),
        value.end());
    return value;
  }
  return "";
}

// The next action's words, joined across "...". Empty at the end.
Words read_action(std::istream &text)
{
  Words action;
  bool continued = false;
  for (std::string line; (action.empty() || continued) && std::getline(text, line);) {
    std::istringstream stream(line.substr(0, line.find('#')));
    Words words{std::istream_iterator<std::string>(stream), {}};
    if (words.empty()) continue;
    if (continued && words.front() == "...") break;
    if (words.back() == "...") {
      continued = true;
      words.pop_back();
    }
    action.insert(action.end(), words.begin(), words.end());
  }
  return action;
}

// An action is taken to need atoms unless it is known not to, or works on other actions' output.
bool needs_atoms(const std::string &name, const Words &words)
{
  if (has_word(words, {"ATOM", "GROUP", "SPECIES", "ENTITY"})) return true;
  if (has_word(words, {"ARG", "GRID=", "BIAS=", "DATA=", "USE_OUTPUT_DATA_FROM="})) return false;
  return !starts_with_any(name, {"UNITS", "RESTART", "EXTRACV", "FLUSH", "DEBUG", "LOAD",
                                 "CONSTANT", "TIME", "READ", "UPDATE_IF", "SELECTOR", "REFERENCE_",
                                 "REWEIGHT_", "BF_", "TD_", "OPT_", "VES_"});
}

void note_action(const std::string &name, const Words &words, PlumedInput &input)
{
  if (name == "EXTRACV") input.extra_cvs.insert(value_of(words, "NAME"));
  if (name == "RESTART") input.restart = !has_word(words, {"NO"});
  input.has_energy = input.has_energy || name == "ENERGY";
  if (input.needs_atoms.empty() && needs_atoms(name, words)) input.needs_atoms = name;

  if (has_word(words, {"WALKERS_MPI"})) {
    input.has_walkers = true;
    input.needs_replicas = "WALKERS_MPI";
  }
  if (!input.needs_replicas.empty()) return;
  if (starts_with_any(name, {"ENSEMBLE", "METAINFERENCE", "CALIBER", "GATHER_REPLICAS",
                             "REWEIGHT_WHAM", "WHAM"}))
    input.needs_replicas = name;
  for (const std::string &word : words)
    if (word.find("@replicas:") != std::string::npos) input.needs_replicas = "@replicas";
}

void scan(const std::string &file, const std::string &suffix, int depth, PlumedInput &input)
{
  if (depth > 32) throw Failure("PLUMED input " + file + " includes itself");
  std::ifstream text(with_suffix(file, suffix));
  if (!text.is_open()) text.open(file);
  const int first = text.peek();
  if (text.fail()) throw Failure("can't read PLUMED input " + file + ": " + std::strerror(errno));
  if (first >= 0xEF)
    throw Failure("PLUMED input " + file +
                  " starts with a byte-order mark, which PLUMED can't read");

  const std::string whole = std::string(std::istreambuf_iterator<char>(text), {}) + "\n";
  if (depth == 0) input.text = whole;
  std::istringstream lines(whole);
  const auto place = [&] { return lines ? static_cast<std::size_t>(lines.tellg()) : whole.size(); };
  for (;;) {
    PlumedAction action;
    action.included = depth > 0;
    action.begin = place();
    Words &words = action.words = read_action(lines);
    action.end = place();
    if (words.empty()) return;
    action.label = action.value("LABEL");
    if (words.size() > 1 && words.front().back() == ':') {
      action.label = words.front().substr(0, words.front().size() - 1);
      words.erase(words.begin());
    }
    action.name = upper(words.front());
    if (action.name == "ENDPLUMED") return;
    if (action.name == "INCLUDE") {
      scan(action.value("FILE"), suffix, depth + 1, input);
      continue;
    }
    note_action(action.name, words, input);
    input.can_stop = input.can_stop || action.can_stop();
    input.actions.push_back(action);
  }
}

} // namespace

bool PlumedAction::is(const Prefixes &names) const { return starts_with_any(name, names); }
bool PlumedAction::has(const Prefixes &keywords) const { return has_word(words, keywords); }
std::string PlumedAction::value(const std::string &key) const { return value_of(words, key); }

std::string PlumedAction::line_without(const Prefixes &keywords) const
{
  std::string line;
  int open_braces = 0;
  bool keep = true;
  for (const std::string &word : words) {
    if (open_braces == 0) keep = !starts_with_any(word, keywords);
    open_braces += static_cast<int>(std::count(word.begin(), word.end(), '{') -
                                    std::count(word.begin(), word.end(), '}'));
    if (keep) line += word + " ";
  }
  return line;
}

std::string with_suffix(std::string file, const std::string &suffix)
{
  const std::size_t dot = file.rfind('.');
  const bool has_extension = dot != std::string::npos && file.size() - dot <= 5 &&
                             file.find('/', dot) == std::string::npos;
  return file.insert(has_extension ? dot : file.size(), suffix);
}

PlumedInput scan_plumed_input(const std::string &file, const std::string &suffix)
{
  PlumedInput input;
  scan(file, suffix, 0, input);
  return input;
}

} // namespace gpucoord
