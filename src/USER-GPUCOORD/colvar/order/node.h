// A node evaluates one quantity of a batch's network: it plans its pairs, takes its memory, and
// starts its kernels in either direction.
#pragma once

#include "colvar/formulas.h"
#include "colvar/order/quantity.h"
#include "colvar/order/site_numbers.h"
#include "neighbor/neighbor_cursor.h"
#include "neighbor/neighborhood.h"

#include <memory>

namespace gpucoord {

// What all nodes work with.
struct Workspace {
  Backend &backend;
  Mailbox &mailbox;
  Communicator &ranks;
  Neighborhood &neighborhood;
  Formulas &formulas;

  OrderTotals *totals = nullptr;
  std::map<int, Vec3d *> gradient; // By set.
};

// How the pairs from one set to another are found.
struct PairPlan {
  int rows = 0;
  int columns = 0;
  double cutoff = 0;
  bool wants_tiles = false;
  int list = -1; // Negative without tiles.
};

// Consecutive columns, which a node takes a few at a time.
class Columns {
public:
  Columns(Numbers first, int length) : next_(first), length_(length) {}

  Numbers take(int count)
  {
    const std::ptrdiff_t size = std::ptrdiff_t{count} * length_;
    return std::exchange(next_, {next_.data + size, next_.slope + size});
  }

private:
  Numbers next_;
  int length_;
};

// The base class serves plain sites.
class Node {
public:
  Node(Workspace &work, const Node *source) : work_(work), source_(source) {}
  Node(const Node &) = delete;
  Node &operator=(const Node &) = delete;
  virtual ~Node() = default;

  // In this order. Planning is collective, and comes after that of the node's inputs.
  virtual void plan(const Box & /*box*/) {}
  [[nodiscard]] virtual int columns() const { return 0; }
  virtual void lay_out(Columns /*columns*/) {}
  virtual void forward() {}
  virtual void backward(bool /*virial*/) {}

  std::vector<int> parts; // Of its sites.
  int vector_width = 0;
  int set = 0;
  bool wants_tiles = true;
  std::vector<PairPlan> pairs;
  std::vector<int> other_sets; // That it adds gradients to, beside those of its inputs.
  std::string problem;         // Empty unless it can't be evaluated with these atoms.
  SiteNumbers numbers;         // Its source's, until it is laid out.

protected:
  [[nodiscard]] int count() const { return work_.neighborhood.sets()[set].count; }
  [[nodiscard]] int teams() const;
  [[nodiscard]] Mapping mapping() const { return {set, source_->numbers, numbers}; }

  void plan_pairs(const Box &box, int rows, int columns, double cutoff);
  [[nodiscard]] Neighbors neighbors(const PairPlan &plan) const;

  // Copies the numbers of other ranks' sites, unless they are all 1.
  void fill_halo(int of_set, double *data, int width) const;

  Workspace &work_;
  const Node *source_;
};

using Nodes = std::vector<std::unique_ptr<Node>>;

// `nodes` has those of the earlier quantities. The operation must outlive the node.
std::unique_ptr<Node> make_node(Workspace &work, const Nodes &nodes, int source,
                                const BondSum &bonds);
std::unique_ptr<Node> make_node(Workspace &work, const Nodes &nodes, int source,
                                const Region &region);
std::unique_ptr<Node> make_node(Workspace &work, const Nodes &nodes, int source,
                                const Filter &filter);
std::unique_ptr<Node> make_node(Workspace &work, const Nodes &nodes, int source,
                                const Presence &presence);
std::unique_ptr<Node> make_node(Workspace &work, const Nodes &nodes, int source,
                                const Cluster &cluster);
std::unique_ptr<Node> make_node(Workspace &work, const Nodes &nodes, int source,
                                const UnitVectors &unit);
std::unique_ptr<Node> make_node(Workspace &work, const Nodes &nodes, int source,
                                const Alignment &alignment);

} // namespace gpucoord
