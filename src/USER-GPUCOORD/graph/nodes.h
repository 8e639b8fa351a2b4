// The one graph of an engine, in which all its colvars share their equal nodes. The nodes that they
// end in are its *arrays*.
#pragma once

#include "graph/colvar.h"

namespace gpucoord {

class Nodes {
public:
  Nodes(Workspace &work, const std::vector<Colvar> &colvars);

  [[nodiscard]] int array_count() const { return count_of(arrays_); }
  [[nodiscard]] int array_of(int colvar) const { return array_of_colvar_[colvar]; }
  [[nodiscard]] const std::vector<int> &colvars_of(int array) const
  {
    return arrays_[array].colvars;
  }
  [[nodiscard]] const Node &operator[](int array) const { return *nodes_[arrays_[array].node]; }
  [[nodiscard]] const Traits &traits(int array) const { return graph_.traits(arrays_[array].node); }

  // The array's node, and all that it is made from, in order.
  [[nodiscard]] std::vector<const Node *> ancestry(int array) const;

  // The arrays of plain sums that are on tiles.
  [[nodiscard]] const std::vector<int> &swept() const { return swept_; }

  // See Node for these three.
  void plan(const Box &box);
  void regroup();
  void lay_out();

  // Whether a new plan for this box would have the same lists.
  [[nodiscard]] bool plan_suits(const Box &box) const;

  // Empty unless the array can't be evaluated with the present atoms.
  [[nodiscard]] std::string problem(int array) const;

  // Which arrays the passes forward and backward are for. They must be chosen again after a plan.
  void activate(const std::vector<Word> &arrays) { active_ = working_nodes(arrays); }
  void engage(const std::vector<Word> &arrays) { engaged_ = working_nodes(arrays); }

  // Otherwise no active node has all-reduces or waits of its own.
  [[nodiscard]] bool has_active_weighted() const { return active_.has_weighted; }
  [[nodiscard]] bool engaged_take_hosts_adjoints() const;
  [[nodiscard]] double active_rows_of_pairs() const;

  void forward_interior(const Request &request);
  void forward(const Request &request, Portion left);

  // In this order, with the colvars' adjoints added after the first.
  void clear_adjoints();
  void backward(const Request &request);
  void spread();

private:
  struct Array {
    int node;
    std::vector<int> colvars;
  };

  // Without sites and the points path, which have nothing to start by themselves.
  struct WorkingNodes {
    std::vector<Node *> nodes;
    bool has_weighted = false;
  };

  [[nodiscard]] std::vector<Demand> demands_of(const std::vector<Colvar> &colvars) const;
  [[nodiscard]] WorkingNodes working_nodes(const std::vector<Word> &arrays) const;

  Workspace &work_;
  Graph graph_;
  std::vector<std::unique_ptr<Node>> nodes_;
  std::vector<Array> arrays_;
  std::vector<int> array_of_colvar_;
  std::vector<int> swept_;
  std::vector<const PairPlan *> wanting_tiles_;
  WorkingNodes active_, engaged_;

  // The columns of all weighted arrays. Their adjoints are followed by the virial and the
  // gradients.
  Buffer<double> numbers_, adjoints_;
  std::size_t adjoint_count_ = 0;
};

} // namespace gpucoord
