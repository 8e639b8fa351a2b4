// The distinct fields of a batch, and how the pairs of each are found.
#pragma once

#include "colvar/order/network.h"
#include "colvar/step.h"

namespace gpucoord {

struct Term {
  Term(Backend &backend, Field definition);

  Field field;
  std::vector<int> side[2]; // Their parts. Within one side, both are the same.
  std::vector<int> colvars;
  int quantity = -1; // In the network, if it is an order parameter.
  bool linear = true;
  bool over_pairs = false;
  bool allows_float = true;

  // The rest is chosen anew in each plan.
  double sites[2]{};
  bool wants_tiles = false;
  const char *obstacle = nullptr; // To tiles.
  bool mixed = false;
  bool rows_are_shared = false; // Every rank has all rows, and a part of each one's number.
  int list[2]{};
  TermView view{};

  Buffer<Vec3d> gradient[2]; // On tiles.
  Buffer<std::int64_t> first_partner;
  Buffer<int> partner;

  [[nodiscard]] int sweeps() const { return view.rows == view.columns ? 1 : 2; }
  [[nodiscard]] bool is_within_one_set() const
  {
    return view.of_order ? view.rows == view.columns : side[0] == side[1];
  }
};

class Terms {
public:
  Terms(Backend &backend, Communicator &ranks, Neighborhood &neighborhood, Formulas &formulas,
        const Network &network, const std::vector<Colvar> &colvars);

  [[nodiscard]] int size() const { return static_cast<int>(terms_.size()); }
  [[nodiscard]] Term &operator[](int k) { return terms_[k]; }
  [[nodiscard]] const Term &operator[](int k) const { return terms_[k]; }
  [[nodiscard]] int of_colvar(int colvar) const { return term_of_colvar_[colvar]; }
  [[nodiscard]] const std::vector<int> &on_tiles() const { return on_tiles_; }
  [[nodiscard]] const std::vector<int> &of_order() const { return of_order_; }

  // Between the network's plan() and the neighborhood's finish_plan().
  void plan(const Box &box);

  // Whether the ranks add up the gradients of shared bodies along with the values. That takes all
  // those bodies to be the rows of linear walks.
  [[nodiscard]] bool sum_row_gradients() const { return sum_row_gradients_; }

  // False if the box has passed twice the cutoff of a term that wants tiles.
  [[nodiscard]] bool plan_suits(const Box &box) const;

  // The tile lists that it uses. The first is from its own sites.
  [[nodiscard]] std::vector<int> lists(int term) const;

  // Empty unless the term can't be evaluated with these atoms.
  [[nodiscard]] std::string problem(int term) const;

private:
  [[nodiscard]] const char *obstacle_to_tiles(const Term &term, const Box &box) const;
  void plan_order(Term &term) const;
  void plan_tiles(Term &term, const Box &box);
  void plan_walk(Term &term, const Box &box);
  void list_partners(Term &term);

  Backend &backend_;
  Communicator &ranks_;
  Neighborhood &neighborhood_;
  Formulas &formulas_;
  const Network &network_;
  std::deque<Term> terms_;
  std::vector<int> term_of_colvar_;
  std::vector<int> on_tiles_;
  std::vector<int> of_order_;
  std::vector<int> wanting_tiles_;
  bool sum_row_gradients_ = false;
};

} // namespace gpucoord
