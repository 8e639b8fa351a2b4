#include "plumed/read/action.h"

#include "core/failure.h"

#include <algorithm>
#include <cctype>
#include <utility>

namespace gpucoord {
namespace {

bool starts_with_any(const std::string &word, const Words &prefixes)
{
  return std::any_of(prefixes.begin(), prefixes.end(), [&](const std::string &prefix) {
    return in_capitals(word.substr(0, prefix.size())) == prefix;
  });
}

} // namespace

std::string in_capitals(std::string text)
{
  for (char &letter : text)
    letter = static_cast<char>(std::toupper(static_cast<unsigned char>(letter)));
  return text;
}

bool starts_with(std::string_view text, std::string_view prefix)
{
  return text.substr(0, prefix.size()) == prefix;
}

Words split_words(std::string_view text, std::string_view separators, int &depth)
{
  Words words;
  std::string word;
  for (const char letter : text) {
    if (letter == '}' && --depth < 0) throw Failure("a '}' closes nothing");
    if (depth > 0 || (letter != '{' && letter != '}' && separators.find(letter) == text.npos))
      word += letter;
    else if (letter != '{' && letter != '}' && !word.empty())
      words.push_back(std::exchange(word, {}));
    if (letter == '{') ++depth;
  }
  if (!word.empty()) words.push_back(word);
  return words;
}

Words split_words(std::string_view text)
{
  int depth = 0;
  return split_words(text, " \t", depth);
}

Words split_list(std::string_view text)
{
  int depth = 0;
  return split_words(text, " \t,", depth);
}

std::string joined(const Words &words, char separator)
{
  std::string text;
  for (const std::string &word : words)
    text += (text.empty() ? "" : std::string(1, separator)) + word;
  return text;
}

std::string key_of(const std::string &word)
{
  const std::size_t sign = word.find_first_of("={");
  return sign == word.npos || word[sign] == '{' ? "" : in_capitals(word.substr(0, sign));
}

std::string value_of(const std::string &word)
{
  const std::size_t length = key_of(word).size();
  return length == 0 ? "" : word.substr(length + 1);
}

bool lists_arguments(const std::string &word)
{
  const std::string key = key_of(word);
  return starts_with(key, "ARG") || key == "PARARG";
}

std::string quoted_word(const std::string &word)
{
  if (word.find_first_of(" \t{") == word.npos) return word;
  const std::string key = key_of(word);
  const std::size_t bare = key.empty() || key.find_first_of(" \t") != key.npos ? 0 : key.size() + 1;
  return word.substr(0, bare) + "{" + word.substr(bare) + "}";
}

PlumedAction PlumedAction::of(Words words)
{
  PlumedAction action;
  action.words = std::move(words);
  const std::string first = action.words.front();
  if (action.words.size() > 1 && first.back() == ':') {
    action.label = first.substr(0, first.size() - 1);
    action.words.erase(action.words.begin());
  } else {
    action.label = action.value("LABEL");
  }
  action.name = in_capitals(action.words.front());
  action.rewrite();
  return action;
}

bool PlumedAction::is(const Prefixes &names) const { return starts_with_any(name, names); }

bool PlumedAction::has(const Prefixes &keywords) const
{
  return std::any_of(words.begin() + 1, words.end(),
                     [&](const std::string &word) { return starts_with_any(word, keywords); });
}

std::string PlumedAction::value(const std::string &key) const
{
  const auto found = std::find_if(words.begin() + 1, words.end(),
                                  [&](const std::string &word) { return key_of(word) == key; });
  return found != words.end() ? value_of(*found) : "";
}

std::string PlumedAction::line_without(const Prefixes &keywords) const
{
  std::string joined;
  for (const std::string &word : words)
    if (!starts_with_any(word, keywords)) joined += quoted_word(word) + " ";
  return joined;
}

Words PlumedAction::arguments() const
{
  Words all;
  for (const std::string &word : words) {
    if (!lists_arguments(word)) continue;
    std::string list = value_of(word);
    if (starts_with(list, "@replicas:")) list.erase(0, list.find(':') + 1);
    for (const std::string &entry : split_list(list))
      for (const std::string &argument : entry[0] == '(' ? Words{entry} : split_list(entry))
        all.push_back(argument);
  }
  return all;
}

void PlumedAction::rewrite()
{
  const bool needs_prefix = !label.empty() && value("LABEL") != label;
  text = (needs_prefix ? quoted_word(label + ":") + " " : "") + line_without({}) + "\n";
}

} // namespace gpucoord
