// The part of a PLUMED input that some of its sums need, as an input of its own. It has no bias,
// and writes no file.
#pragma once

#include "plumed/translate/rewriting.h"

namespace gpucoord {

// By the action's index: the lists that stand in for its own.
using OtherLists = std::map<std::size_t, SiteLists>;

class PlumedExcerpts {
public:
  // The references must outlive it.
  PlumedExcerpts(const PlumedInput &input, const Translations &translated, bool is_2_10);

  // These sums and all that feed them, in order.
  [[nodiscard]] std::set<std::size_t> with_inputs(const std::vector<std::size_t> &sums) const;

  // The action's label in an excerpt.
  [[nodiscard]] std::string label_of(std::size_t index) const;

  // For PLUMED 2.9 it has no LOAD, since there one instance's plugins serve all.
  [[nodiscard]] PlumedInput of(const std::vector<std::size_t> &sums, const OtherLists &lists) const;

private:
  [[nodiscard]] PlumedAction copy_of(std::size_t index) const;
  [[nodiscard]] PlumedAction with_lists(std::size_t index, const SiteLists &lists) const;
  void add_ones(std::size_t index, const OtherLists &lists, PlumedAction &action,
                PlumedInput &excerpt) const;

  const std::vector<PlumedAction> &actions_;
  const Translations &translated_;
  bool is_2_10_;
  std::map<std::string, std::size_t> by_label_;
  std::vector<std::size_t> virtual_atoms_;
  std::vector<std::size_t> settings_; // What holds for all later actions.
};

} // namespace gpucoord
