// A site's *place* is its number in the user's list, from 0, which is the same on all ranks.
#pragma once

#include "ops/base/node.h"

namespace gpucoord {

class Places {
public:
  // Of a node's sites. It must outlive this object, and call the next two from its own.
  explicit Places(const Node &node) : node_(node) {}
  void plan() const;
  void regroup();

  [[nodiscard]] std::size_t count() const { return static_cast<std::size_t>(node_.site_count[0]); }
  // By body of this rank. The centres of molecules have the molecules' IDs instead.
  [[nodiscard]] const std::vector<Word> &by_body() const { return by_body_; }
  // The other way, for a node whose sites all ranks hold.
  [[nodiscard]] std::vector<int> all_bodies() const;

  // Columns of the node's length, as one table with a row for each place. A null column is all
  // ones. It waits, and is collective.
  std::vector<double> gather(const std::vector<const double *> &columns);
  // These two take a number for each place, and the slots as they were at the last gather().
  void write(const std::vector<double> &numbers, double *column) const;
  void add(const std::vector<double> &numbers, double *column) const;

private:
  void put(const std::vector<double> &numbers, std::vector<double> by_slot, double *column) const;

  const Node &node_;
  std::vector<Word> by_body_;
  std::vector<int> body_of_slot_;
};

} // namespace gpucoord
