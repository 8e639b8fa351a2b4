// The log's lines about a PLUMED input's actions. Actions of one kind that get the same remark
// share a line.
#pragma once

#include "plumed/translate/translators.h"

namespace gpucoord {

// Its label, or else its place.
std::string name_of(const PlumedAction &action);

// The first few, and how many more there are.
std::string some_of(const Words &labels);

// On one line, and without the place in PLUMED's source.
std::string tidy(std::string reason);

// How we compute a value, in words.
std::string definition_of(const TranslatedValue &value);

class Remarks {
public:
  void add(const PlumedAction &action, const std::string &remark);

  // In the order of their first actions.
  [[nodiscard]] Words lines() const;

private:
  using Key = std::pair<std::string, std::string>; // The kind of action, and the remark.

  std::vector<Key> order_;
  std::map<Key, Words> names_;
};

} // namespace gpucoord
