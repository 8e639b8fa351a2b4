// What a force call's kernels have found, and how the ranks add that up.
#pragma once

#include "graph/nodes.h"
#include "graph/step.h"

namespace gpucoord {

// The two statuses, the arrays' totals and the colvars' sums, which reach the host in one piece.
class Results {
public:
  Results(Workspace &work, const Nodes &nodes, const std::vector<Colvar> &colvars);

  // Gives the kernels fresh room, and returns that for the statuses. Collective.
  Status *reset(Step &step);

  [[nodiscard]] bool has_reductions() const { return has_reductions_; }

  // If so, several ranks must add up their totals before they can reduce.
  [[nodiscard]] bool reductions_need_totals() const
  {
    const bool has_shared_numbers =
        work_.points.shared_count() > 0 && !work_.points.sums_row_gradients();
    return has_reductions_ && (reductions_read_totals_ || has_shared_numbers);
  }

  // Sends this rank's results to the host, and waits for them.
  void deliver();
  void receive() { work_.mailbox.receive(received_.data()); }

  // For add_ranks_totals(). Sent ahead of the results, they need no wait of their own.
  void deliver_shared_numbers();

  // Once they are there, these make them those of all ranks. Each is one all-reduce, after which
  // nothing can fail. The first also takes the reductions' sums, unless they need the totals.
  void add_ranks_totals(int turn, const std::vector<Word> &active);
  void add_ranks_reductions(const std::vector<Word> &active);

  // Hands the kernels what those two have found, if that is still to do.
  void post();
  void forget() { owes_totals_ = owes_reductions_ = false; }

  [[nodiscard]] const Status &status(int turn) const { return on_host_.status[turn]; }
  [[nodiscard]] const PairSum &total(int array) const { return on_host_.total[array]; }
  [[nodiscard]] const ReducedSums &reduced(int colvar) const { return on_host_.reduced[colvar]; }

private:
  struct Parts {
    Status *status;
    PairSum *total;
    ReducedSums *reduced;
  };

  [[nodiscard]] Parts parts_of(double *first) const;
  [[nodiscard]] std::size_t size(bool with_reductions) const;
  void clear_idle_reductions(const std::vector<Word> &active) const;
  void merge_totals(const double *from, double *into) const;
  void merge_reductions(const double *from, double *into) const;

  Workspace &work_;
  const Nodes &nodes_;
  int colvar_count_;
  bool has_reductions_ = false;
  bool reductions_read_totals_ = false;

  Buffer<double> found_;
  std::vector<double> received_;
  Parts on_host_;

  // Laid out likewise, and then the shared rows' numbers or gradients.
  std::vector<double> message_;
  std::vector<double> shared_numbers_;
  Mailbox shared_mailbox_;
  bool owes_totals_ = false;
  bool owes_reductions_ = false;
};

} // namespace gpucoord
