// What the actions of a PLUMED input ask of each other.
#pragma once

#include "plumed/read/action.h"

#include <map>
#include <memory>
#include <set>

#include <functional>
#include <regex.h>

namespace gpucoord {

// Whether the name matches a regular expression from an ARG.
bool matches(const std::string &pattern, const std::string &name);

// Whether it reads the products of its arguments' gradients, and nothing else of those.
bool reads_products(const PlumedAction &action);

class PlumedUses {
public:
  struct Mention {
    const PlumedAction *action;
    bool as_argument;
  };

  // The actions must outlive it. A plugin's action may read anything of those that it names.
  PlumedUses(const std::vector<PlumedAction> &actions, const std::set<std::string> &plugin_actions);

  [[nodiscard]] bool is_label(const std::string &name) const { return labels_.count(name) != 0; }
  [[nodiscard]] bool has_label_ending(const std::string &end) const;

  // The entries of the actions' keywords that start like this, each with those who list it.
  [[nodiscard]] std::vector<std::pair<std::string, Mention>>
  mentions(const std::string &start) const;
  [[nodiscard]] bool is_mentioned(const std::string &name) const
  {
    return mentions_.count(name) != 0;
  }

  // The first regular expression in an ARG that this name matches, or empty.
  [[nodiscard]] std::string pattern_matching(const std::string &name) const;

  // Why PLUMED needs the derivatives by atom of the action with this index, or empty.
  [[nodiscard]] const std::string &need_of_derivatives(std::size_t index) const
  {
    return readers_[index];
  }

  // The same, where products of gradients are all that it needs.
  [[nodiscard]] const std::string &need_of_products(std::size_t index) const
  {
    return product_readers_[index];
  }

  // Whether any ARG is a wildcard or a regular expression.
  [[nodiscard]] bool has_wildcards() const { return !patterns_.empty() || !mentions("*").empty(); }

private:
  using Need = std::function<std::string(const PlumedAction &)>;
  [[nodiscard]] std::vector<std::string>
  find_readers(const std::vector<PlumedAction> &actions, const Need &need_of, std::string of_all,
               const std::function<bool(const PlumedAction &)> &reads_any_keyword) const;

  std::set<std::string> labels_;
  std::multimap<std::string, Mention> mentions_;
  std::map<std::string, std::shared_ptr<regex_t>> patterns_;
  std::vector<std::string> readers_, product_readers_;
};

} // namespace gpucoord
