// One action of a PLUMED input, in the words that PLUMED makes of it.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace gpucoord {

using Words = std::vector<std::string>;

struct PlumedAction {
  using Prefixes = std::vector<std::string>;

  std::string label; // Empty if PLUMED makes one up.
  std::string name;  // In capitals.
  Words words;       // From the name on, without their outer braces.
  std::string text;  // Whole lines, as they were written.
  long line = 0;     // Where it starts in its file.

  // From words of which the first may be "label:".
  static PlumedAction of(Words words);

  [[nodiscard]] bool is(const Prefixes &names) const;
  [[nodiscard]] bool has(const Prefixes &keywords) const;
  [[nodiscard]] std::string value(const std::string &key) const;
  [[nodiscard]] std::string line_without(const Prefixes &keywords) const;
  [[nodiscard]] std::string title() const { return label.empty() ? name : name + " " + label; }
  [[nodiscard]] bool can_stop() const { return name == "COMMITTOR" && !has({"NOSTOP"}); }
  [[nodiscard]] bool writes_rows() const
  {
    return is({"PRINT", "DUMP", "COMMITTOR", "OUTPUT_CLUSTER"});
  }
  [[nodiscard]] bool reduces_distances() const
  {
    return is({"DISTANCES", "XDISTANCES", "YDISTANCES", "ZDISTANCES"});
  }

  // What its ARG, ARG1, PARARG and the like list.
  [[nodiscard]] Words arguments() const;

  // Makes the text anew, after a change to the label or the words.
  void rewrite();
};

std::string in_capitals(std::string text);
bool starts_with(std::string_view text, std::string_view prefix);

// Splits at separators outside braces, and drops the outer braces. `depth` counts those still open.
Words split_words(std::string_view text, std::string_view separators, int &depth);
Words split_words(std::string_view text);
Words split_list(std::string_view text);
std::string joined(const Words &words, char separator);

// The parts of KEY=value. The key is in capitals, and both are empty for a flag.
std::string key_of(const std::string &word);
std::string value_of(const std::string &word);
bool lists_arguments(const std::string &word);

// As it must be written for PLUMED to read it as this one word.
std::string quoted_word(const std::string &word);

} // namespace gpucoord
