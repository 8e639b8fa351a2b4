// What the coordination and the order parameters have in common: sites, weights, the reduction and
// how to compute.
#pragma once

#include "input/weight_keywords.h"

namespace gpucoord {

Device parse_device(Arguments &in);

class SharedParser {
public:
  SharedParser(Arguments &arguments, const std::string &group, FindField find);

  // Reads the keyword's values. Throws if it is not one of these.
  void read(const std::string &key);

  // Whether the keywords can be met only by a chain.
  [[nodiscard]] bool asks_for_chain() const;

  // After the last keyword: checks them, and adds the sites to the chain. With a `source`, the
  // sites are that compute's.
  int add_sites(const std::string &source = "");

  // These return quantities that have the weights meant for them.
  int add_neighbors();
  int add_neighbors(const std::string &group);
  int weigh_sites(int quantity);

  Colvar colvar_of(int quantity);

  Colvar colvar;
  SiteParser sites;
  Chain chain;

private:
  int weigh_neighbors(int quantity);
  void check_source() const;

  Arguments &in_;
  FindField find_;
  WeightParser weights_;
  std::string source_;
  std::string neighbors_;
  int sites_ = -1;
};

} // namespace gpucoord
