// What the coordination and the order parameters have in common: sites, weights, the reduction and
// how to compute.
#pragma once

#include "input/weight_keywords.h"

namespace gpucoord {

Device parse_device(Arguments &in);

class SharedParser {
public:
  SharedParser(Arguments &arguments, const std::string &group, FindGraph find);

  // Reads all keywords. `read_own` returns false for one that is not the style's own. Before each,
  // `read_repeated` may take a keyword that can come more than once.
  void read_all(
      const std::function<bool(const std::string &)> &read_own,
      const std::function<bool()> &read_repeated = [] { return false; });
  // These are for `read_own`. The last throws if the keyword names neighbours.
  bool read_pair_file(const std::string &key);
  bool read_axis(const std::string &key);
  static void refuse_neighbors(const std::string &key, const std::string &since);

  // Whether the sites or their neighbours have weights, or are those of another compute.
  [[nodiscard]] bool needs_other_nodes() const;

  // After the last keyword: checks them, and adds the sites to the graph. With a `source`, the
  // sites are that compute's.
  int add_sites(const std::string &source = "");

  // These return nodes that have the weights meant for them.
  int add_neighbors();
  int add_neighbors(const std::string &group);
  int weigh_sites(int node);
  // Gives the centres of molecules the axes that `axis` has asked for.
  int add_axes(int centres, const std::string &needed_by);

  // These have the reduction and the settings that were read.
  [[nodiscard]] Colvar colvar_of(int node) const;
  [[nodiscard]] Colvar with_settings(Colvar made) const;

  void require_source(const std::string &id) const { find_(id); }
  int add_source(const std::string &id) { return add_compute(graph, id, find_); }

  Reduction reduction;
  SiteParser sites;
  Graph graph;
  std::string pair_file;

private:
  void read(const std::string &key);
  int weigh_neighbors(int node);
  void check_source() const;

  Arguments &in_;
  FindGraph find_;
  WeightParser weights_;
  std::string source_;
  std::string neighbors_;
  Sides sides_;
  std::array<int, 2> axis_{};
  int sites_ = -1;
  bool mixed_ = false;
  Path path_ = Path::automatic;
  Device device_ = Device::automatic;
};

} // namespace gpucoord
