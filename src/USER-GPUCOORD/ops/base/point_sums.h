// All sums of an engine that take the points path, as the one table that kernels/points.h reads.
#pragma once

#include "kernels/points.h"
#include "neighbor/site_sets.h"

namespace gpucoord {

// What a total is the sum of.
struct TotalParts {
  const PairSum *first;
  int count;
};

class PointSums {
public:
  PointSums(Backend &backend, const SiteSets &sets, PointTables &tables);

  // Planning. Sums go by the numbers of their arrays.
  void begin_plan(int arrays);
  void add(int array, const PointSum &sum, bool rows_are_shared);
  [[nodiscard]] bool has(int array) const { return is_shared_.count(array) != 0; }
  [[nodiscard]] PointSum &operator[](int array) { return sums_[array]; }

  // Once the sets have their sizes. The table may be changed between these two.
  void lay_out();
  void upload() { tables_.point_sum = table_.assign(sums_); }
  [[nodiscard]] TotalParts parts_of(int array) const { return parts_[array]; }
  [[nodiscard]] int tasks() const { return tasks_; }

  // Whether the ranks add up the gradients of shared bodies along with the values. That takes all
  // those bodies to be the rows of sums that need only their totals.
  [[nodiscard]] bool sums_row_gradients() const { return sums_row_gradients_; }

  // Those gradients, or else the numbers on rows that all ranks share.
  [[nodiscard]] double *shared() const { return numbers_.data(); }
  [[nodiscard]] std::size_t shared_count() const { return shared_count_; }

  // Makes room for what a force call must keep.
  void prepare(bool gradient, bool virial);

  void forward();
  void backward();
  void spread();

private:
  void lay_out_tasks();
  void lay_out_bands();
  void lay_out_numbers();

  Backend &backend_;
  const SiteSets &sets_;
  PointTables &tables_;
  std::vector<PointSum> sums_;
  std::map<int, bool> is_shared_; // Of the rows of each sum that is in use.
  std::vector<TotalParts> parts_;
  int tasks_ = 0;
  int row_spans_ = 0;
  bool sums_row_gradients_ = false;
  std::size_t shared_count_ = 0;
  std::int64_t band_gradients_ = 0;

  Buffer<PointSum> table_;
  Buffer<int> sum_of_task_, touched_, kept_count_;
  Buffer<Span> row_span_;
  Buffer<PairSum> task_sum_, span_sum_;
  Buffer<double> numbers_, adjoints_, task_virial_;
  Buffer<KeptPair> kept_;
  Buffer<Vec3d> band_gradient_, task_gradient_;
  Buffer<ScatteredSum> scattered_;
};

// A team adds up this many sums by itself sooner than another stage would.
constexpr int most_parts = 1024;

} // namespace gpucoord
