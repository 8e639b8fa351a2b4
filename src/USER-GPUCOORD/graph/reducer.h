// The end of an engine's graph: from its arrays to the colvars' values, and from the biases back to
// the arrays' adjoints. All colvars are in one table, so the launches don't grow with their number.
#pragma once

#include "graph/nodes.h"
#include "graph/step.h"

namespace gpucoord {

class Reducer {
public:
  Reducer(Workspace &work, Step &step, const Nodes &nodes, const std::vector<Colvar> &colvars,
          const std::vector<std::vector<Weighted>> &outputs);

  // After the nodes' own.
  void lay_out();

  [[nodiscard]] const Reduction &reduction(int colvar) const { return colvars_[colvar].reduction; }
  [[nodiscard]] double value(int colvar, const PairSum &total, const ReducedSums &sums) const;

  // The arrays' totals, and then the sums of those colvars that need more.
  void sum();
  void reduce();

  void form_adjoints(const std::vector<Word> &engaged_arrays);

  // This rank's part, after the nodes' way back. Each sending must be received, which waits.
  void send_virial();
  Virial receive_virial();

private:
  void upload_combinations();
  void lay_out_totals();
  void lay_out_adjoints();
  void lay_out_colvars();
  void lay_out_virial();
  [[nodiscard]] int rows_to_reduce(int array) const;

  Workspace &work_;
  Step &step_;
  const Nodes &nodes_;
  std::vector<ArrayView> arrays_;
  std::vector<ColvarView> colvars_;
  std::vector<char> counts_pairs_once_;
  std::vector<int> colvars_of_arrays_, first_entries_{0};
  std::vector<Weighted> entries_, uses_;

  int site_spans_ = 0;
  int reduction_spans_ = 0;
  int virial_spans_ = 0;
  int plain_adjoint_spans_ = 0;
  std::vector<Span> weighted_spans_; // For each weighted array, the range of its adjoints' spans.

  Buffer<ArrayView> array_;
  Buffer<ColvarView> colvar_;
  Buffer<int> colvar_of_array_, first_entry_;
  Buffer<Weighted> entry_, use_;
  Buffer<Span> site_span_, reduction_span_, adjoint_span_, virial_span_;
  Buffer<PairSum> span_sum_;
  Buffer<ReducedSums> span_reduced_;
  Buffer<double> output_slope_, colvar_slope_, adjoint_, array_virial_, span_virial_;
  Buffer<BackwardState> backward_;
  Mailbox virial_mailbox_; // The values may be on their way too.
  std::vector<double> virial_parts_;
};

} // namespace gpucoord
