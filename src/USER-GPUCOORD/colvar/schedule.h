// Lays the terms' work out as the tables that kernels walk, so that launches don't grow with the
// number of variables.
#pragma once

#include "colvar/terms.h"

namespace gpucoord {

class Schedule {
public:
  Schedule(Backend &backend, Communicator &ranks, Formulas &formulas, Step &step,
           const std::vector<Colvar> &colvars, const std::vector<std::vector<Weighted>> &outputs);

  // Once the sets have their sizes.
  void lay_out(Terms &terms, const Network &network, const SiteSets &sets);

  // Makes room for what a force call must keep.
  void prepare(bool gradient, bool virial);

  [[nodiscard]] const ColvarView &colvar(int k) const { return colvars_[k]; }

  // The counts of the stages.
  int tasks = 0;
  int row_spans = 0;
  int reduction_spans = 0;
  int adjoint_spans = 0;
  int virial_spans = 0;
  int touchers = 0;

  // The numbers on rows that all ranks share come first in this pool, or else their gradients.
  Buffer<double> numbers;
  std::size_t shared_numbers = 0;

private:
  void lay_out_walks(Terms &terms, const SiteSets &sets);
  void lay_out_bands(Terms &terms, const SiteSets &sets);
  void lay_out_fields(Terms &terms, const SiteSets &sets);
  void lay_out_colvars(Terms &terms, const SiteSets &sets);
  void upload_combinations();

  Backend &backend_;
  Communicator &ranks_;
  Formulas &formulas_;
  Step &step_;
  std::vector<ColvarView> colvars_;
  std::vector<char> within_one_side_;
  std::vector<int> first_entries_;
  std::vector<Weighted> entries_, uses_;
  int term_count_ = 0;
  bool has_row_gradients_ = false;

  Buffer<TermView> term_;
  Buffer<ColvarView> colvar_;
  Buffer<int> colvar_of_term_, first_entry_, term_of_task_, touched_;
  Buffer<Weighted> entry_, use_;
  Buffer<Span> row_span_, reduction_span_, adjoint_span_, virial_span_;
  Buffer<PairSum> task_sum_, span_sum_;
  Buffer<ReducedSums> span_reduced_;
  Buffer<double> adjoints_, output_slope_, colvar_slope_, weight_;
  Buffer<double> task_virial_, term_virial_, span_virial_;
  Buffer<KeptPair> kept_;
  Buffer<int> kept_count_;
  Buffer<Vec3d> band_gradient_, task_gradient_;
  std::int64_t band_gradients_ = 0;
  Buffer<ScatteredSum> scattered_;
  Buffer<ScatterState> scatter_;
};

} // namespace gpucoord
