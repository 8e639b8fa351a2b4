// The chains of all a batch's order parameters, joined where they have a quantity in common, which
// is then evaluated once.
#pragma once

#include "colvar/order/node.h"
#include "graph/colvar.h"

namespace gpucoord {

class Network {
public:
  Network(Workspace work, const std::vector<Colvar> &colvars);
  Network(const Network &) = delete;
  Network &operator=(const Network &) = delete;
  ~Network() = default;

  // Negative unless the colvar is an order parameter.
  [[nodiscard]] int quantity_of(int colvar) const { return quantity_of_colvar_[colvar]; }
  [[nodiscard]] const Node &operator[](int quantity) const { return *nodes_[quantity]; }

  // Between the neighborhood's begin_plan() and finish_plan().
  void plan(const Box &box);

  // False if the box has passed twice the cutoff of pairs that want tiles.
  [[nodiscard]] bool plan_suits(const Box &box) const;

  // These two are of a quantity and all that it is made from.
  [[nodiscard]] std::string problem(int quantity) const;
  [[nodiscard]] std::vector<PairPlan> pairs(int quantity) const;

  // Once the sets have their sizes.
  void lay_out();

  void forward(const std::vector<int> &quantities);

  // Takes the slopes of these terms back to gradients on the sites.
  struct PulledTerm {
    int term;
    int quantity;
  };
  void backward(const std::vector<PulledTerm> &pulled, bool virial);

  // These two follow a backward(). The second waits.
  void spread_gradients();
  [[nodiscard]] Virial virial() const;

private:
  // Those that the quantities are made from, with themselves, in order.
  [[nodiscard]] std::vector<int> ancestry(const std::vector<int> &quantities) const;
  void plan_sites(int quantity);

  Workspace work_;
  Chain chain_;
  std::vector<int> quantity_of_colvar_;
  Nodes nodes_;
  std::vector<std::vector<int>> inputs_;
  std::vector<char> has_pairs_; // By the quantity that starts a chain.
  bool is_pulled_ = false;

  // The slopes have the shape of the numbers, and then come the totals and the gradients.
  Buffer<double> numbers_, slopes_;
  std::size_t slope_count_ = 0;
};

} // namespace gpucoord
