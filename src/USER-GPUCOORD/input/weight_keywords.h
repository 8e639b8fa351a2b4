// The keywords that weight sites by where they are, or by another compute's values.
#pragma once

#include "input/site_keywords.h"
#include "ops/region.h"

#include <functional>

namespace gpucoord {

// The graph of the compute with this ID. Throws if there is none.
using FindGraph = std::function<Graph(const std::string &id)>;

// Returns the number of the compute's last node in the graph.
int add_compute(Graph &graph, const std::string &id, const FindGraph &find);

class WeightParser {
public:
  explicit WeightParser(Arguments &arguments) : in_(arguments) {}

  // Reads the keyword's values. False if it is not one of these.
  bool read(const std::string &key);
  void finish(const SiteParser &sites);

  [[nodiscard]] bool has_any() const { return has_region() || in_.saw("filter"); }
  [[nodiscard]] bool are_for_sites() const { return target_ != Target::neighbors; }
  [[nodiscard]] bool are_for_neighbors() const { return target_ != Target::sites; }

  // Returns the weighted node.
  int add_to(Graph &graph, int node, const FindGraph &find) const;

private:
  enum class Target : std::uint8_t { sites, neighbors, both };

  [[nodiscard]] bool has_region() const { return in_.saw("slab") || in_.saw("sphere"); }
  void read_slab();
  void read_origin();

  Arguments &in_;
  Region region_;
  SitePart origin_;
  std::string judge_;
  Reduction filter_;
  Target target_ = Target::sites;
};

} // namespace gpucoord
