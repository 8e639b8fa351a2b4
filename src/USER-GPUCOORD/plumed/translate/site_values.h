// What an action has for each of its sites, or for each pair, which later actions take by its
// label.
#pragma once

#include "core/formula_compiler.h"
#include "graph/graph.h"

#include <map>
#include <optional>

namespace gpucoord {

// Where a list of sites is written: in which action, and under which keyword.
struct ListName {
  std::string label;
  std::string key;
};

// One of PLUMED 2.10's matrices. Its elements are only ever added up, so none is stored.
struct SiteMatrix {
  // Of the rows and of the columns. A list is empty where any would do.
  std::array<SiteList, 2> sites;
  std::array<ListName, 2> lists{};
  // Pairs count within its cutoff. An outer product has none, since it has every pair.
  std::optional<Switch> function{};
  std::string definition{}; // Of that function, if this is a plain contact matrix.
  // In the terms of names_of_pair(), with `contact` for the function, and these vectors as values.
  Expression element{};
  std::map<std::string, Graph> vectors{};
  bool vanishes = false; // Beyond the cutoff.
  bool has_components = false;
  std::optional<Graph> mask{}; // Of its rows.

  static constexpr const char *contact = "the contact";
};

struct SiteValues {
  // With `presence`, each weight is 0 or 1.
  enum class Weights : std::uint8_t { none, presence, smooth };

  std::string action; // Its name.
  Graph graph;
  Weights weights = Weights::none;
  bool may_be_negative = false;
  bool is_averaged = false;   // Its vectors are a LOCAL_AVERAGE's, which PLUMED doesn't normalise.
  double link_cutoff = 0;     // Of a contact matrix, and of its clusters.
  std::string problem;        // Why no action of ours can take these numbers.
  bool can_be_dumped = false; // In spite of that.
  int frame = 0;              // See PlumedSites::frame_number(), and the same for the images.
  int images = 0;
  ListName list;

  // What the label stands for from PLUMED 2.10 on: one of these, or nothing that we have.
  std::optional<Graph> vector;
  std::optional<SiteMatrix> matrix;
  bool is_ones = false;

  [[nodiscard]] bool serves(const std::string &reader) const
  {
    return problem.empty() || (can_be_dumped && reader == "DUMPMULTICOLVAR");
  }
  [[nodiscard]] const SiteList &sites() const { return graph.sites_of(graph.last()).list; }
};

using SiteValuesByLabel = std::map<std::string, SiteValues>;

} // namespace gpucoord
