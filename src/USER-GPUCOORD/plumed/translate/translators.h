// One translator for each of PLUMED's actions that we can take over.
#pragma once

#include "graph/colvar.h"
#include "plumed/translate/site_file.h"
#include "plumed/translate/site_values.h"
#include "plumed/translate/sites.h"

namespace gpucoord {

// One of PLUMED's values, in its units: factor * (the sum of the terms) + offset.
struct TranslatedValue {
  std::string component; // Empty for the action's only value.
  std::vector<Colvar> terms;
  double factor = 1;
  double offset = 0;

  [[nodiscard]] std::string name_under(const std::string &label) const
  {
    return component.empty() ? label : label + "." + component;
  }
};

// By keyword.
using SiteLists = std::map<std::string, SiteList>;

struct TranslatedAction {
  std::vector<TranslatedValue> values; // None if it only feeds other actions.
  std::optional<SiteValues> site_values;
  std::string remark; // For the log.
  SiteLists lists;
  Words inputs; // The labels of the actions that feed it.
  std::optional<SiteFile> file;
  // The vectors of ones that it takes, and what they are as long as.
  std::map<std::string, ListName> ones;
  // Its lists pair their sites off, or name parts of one molecule.
  bool lists_run_together = false;
  // From PLUMED 2.10 on, it makes further actions with labels like its own.
  bool is_shortcut = false;
  // Copies of it differ, so only a comparison can tell which one it is.
  bool is_from_plugin = false;
  // Set later, if its numbers go to PLUMED or into a file.
  bool is_read_by_atom = false;

  [[nodiscard]] bool has_only_value() const
  {
    return !values.empty() && values.front().component.empty();
  }
};

// What the earlier actions have defined.
struct PlumedContext {
  PlumedSites &sites;
  const SiteValuesByLabel &site_values;
  PlumedOracle &oracle;
  int replica;
};

// Whether it is a kind of action that we try to take over.
bool is_candidate(const PlumedAction &action);
// The same for all kinds. We take some only for the sake of the sums that they read.
bool has_translator(const PlumedAction &action);
bool is_candidate_in(const PlumedContext &context, const PlumedAction &action);

// Whether its own cost grows with the number of pairs.
bool is_neighbor_sum(const PlumedAction &action);

// Throws a Failure with the reason if we can't reproduce it.
TranslatedAction translate(const PlumedAction &action, const PlumedContext &context);

// By the action's index.
using Translations = std::map<std::size_t, TranslatedAction>;

} // namespace gpucoord
