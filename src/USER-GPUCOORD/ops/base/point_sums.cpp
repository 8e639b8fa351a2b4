#include "ops/base/point_sums.h"

#include "ops/base/point_stages.h"

#include <algorithm>
#include <climits>

namespace gpucoord {
namespace {

// Enough to keep the processor busy, while each still has some columns.
int slices_for(const Processor &processor, const PointSum &sum, const SetView &columns,
               double all_rows)
{
  constexpr int most_in_stencil = 512;  // At a liquid's density and the usual cutoffs.
  constexpr int most_for_a_number = 64; // One thread adds up the slices of a row.
  if (sum.partner != nullptr) return 1;
  const bool by_cells = columns.grid.table != nullptr && sum.cutoff != no_cutoff;
  const int candidates = by_cells ? std::min(columns.count, most_in_stencil) : columns.count;
  const double most =
      std::min(candidates / processor.least_slice, sum.linear ? INT_MAX : most_for_a_number);
  return static_cast<int>(std::max(std::min(processor.teams / all_rows, most), 1.0));
}

} // namespace

PointSums::PointSums(Backend &backend, const SiteSets &sets, PointTables &tables)
    : backend_(backend), sets_(sets), tables_(tables), table_(backend), sum_of_task_(backend),
      touched_(backend), kept_count_(backend), row_span_(backend), task_sum_(backend),
      span_sum_(backend), numbers_(backend), adjoints_(backend), task_virial_(backend),
      kept_(backend), band_gradient_(backend), task_gradient_(backend), scattered_(backend)
{
}

void PointSums::begin_plan(int arrays)
{
  sums_.assign(arrays, {});
  parts_.assign(arrays, {});
  is_shared_.clear();
}

void PointSums::add(int array, const PointSum &sum, bool rows_are_shared)
{
  sums_[array] = sum;
  is_shared_[array] = rows_are_shared;
}

void PointSums::lay_out_tasks()
{
  const Processor &processor = backend_.processor();
  double all_rows = 0;
  for (const auto &[k, is_shared] : is_shared_)
    all_rows += sums_[k].row_count = sets_[sums_[k].rows].count;
  if (all_rows > 8.0 * max_sites)
    throw Failure("the variables have more than " + std::to_string(8 * max_sites) +
                  " sites together on one rank: use more ranks");

  std::vector<int> sum_of_task;
  std::vector<Span> spans;
  std::vector<SlotRange> own_spans(sums_.size());
  for (const auto &[k, is_shared] : is_shared_) {
    PointSum &sum = sums_[k];
    sum.slices = slices_for(processor, sum, sets_[sum.columns], std::max(all_rows, 1.0));
    sum.first_task = count_of(sum_of_task);
    const int count = sum.slices * sum.row_count;
    sum_of_task.resize(sum_of_task.size() + count, k);
    own_spans[k].begin = count_of(spans);
    if (!sum.linear || count > most_parts)
      add_spans(processor, k, sum.linear ? count : sum.row_count, spans);
    own_spans[k].end = count_of(spans);
  }
  tasks_ = count_of(sum_of_task);
  row_spans_ = count_of(spans);
  tables_.sum_of_task = sum_of_task_.assign(sum_of_task);
  tables_.task_sum = task_sum_.reserve(tasks_);
  row_span_.assign(spans);
  span_sum_.reserve(row_spans_);
  for (const auto &[k, is_shared] : is_shared_) {
    const auto [begin, end] = own_spans[k];
    parts_[k] = end > begin ? TotalParts{span_sum_.data() + begin, end - begin}
                            : TotalParts{tables_.task_sum + sums_[k].first_task,
                                         sums_[k].slices * sums_[k].row_count};
  }

  // A backward pass leaves them zero, unless it fails.
  const int bodies = tasks_ > 0 ? tables_.bodies.first_halo : 0;
  tables_.scattered = scattered_.assign_zeros(bodies);
  tables_.touched = touched_.reserve(bodies);
}

// Where a total meets all its columns, it has too many pairs to keep, but not too many sites.
void PointSums::lay_out_bands()
{
  constexpr int most_bands = 16;      // Each can have a thread, and takes memory for every column.
  constexpr int least_band_rows = 64; // They repay the clearing of that memory.
  constexpr int least_room = 1000000; // 24 MB, which any machine can spare.
  const std::int64_t room = std::int64_t{2} * most_bands * tables_.bodies.first_halo + least_room;
  band_gradients_ = 0;
  for (const auto &[k, is_shared] : is_shared_) {
    PointSum &sum = sums_[k];
    const SetView &columns = sets_[sum.columns];
    sum.band_rows = 0;
    if (backend_.processor().is_device || !sum.linear || sum.over_pairs ||
        !meets_all_columns(sum, columns) || !is_dense(sum))
      continue;
    sum.band_rows = std::max(ceil_div(sum.row_count, most_bands), least_band_rows);
    sum.first_band_gradient = band_gradients_;
    const std::int64_t size = BandLayout{sum, columns.count}.size();
    if (band_gradients_ + size <= room)
      band_gradients_ += size;
    else
      sum.band_rows = 0;
  }
}

// What the ranks add up comes first.
void PointSums::lay_out_numbers()
{
  const auto shared_totals =
      std::count_if(is_shared_.begin(), is_shared_.end(), [&](const auto &entry) {
        return entry.second && sums_[entry.first].linear && !sums_[entry.first].over_pairs;
      });
  sums_row_gradients_ = shared_totals > 0 && shared_totals == sets_.uses_of_shared();
  std::size_t pool = 0;
  std::vector<std::size_t> start(sums_.size());
  for (const bool shared : {true, false}) {
    for (const auto &[k, is_shared] : is_shared_) {
      const std::size_t width = shared && sums_row_gradients_ ? 3 : sums_[k].linear ? 0 : 1;
      if (is_shared == shared) start[k] = std::exchange(pool, pool + width * sums_[k].row_count);
    }
    if (shared) shared_count_ = pool;
  }
  numbers_.assign_zeros(pool);
  adjoints_.reserve(pool);
  for (const auto &[k, is_shared] : is_shared_) {
    sums_[k].number = numbers_.data() + start[k];
    sums_[k].adjoint = adjoints_.data() + start[k];
    sums_[k].row_gradient = reinterpret_cast<Vec3d *>(sums_[k].number);
  }
}

void PointSums::lay_out()
{
  lay_out_tasks();
  lay_out_bands();
  lay_out_numbers();
}

void PointSums::prepare(bool gradient, bool virial)
{
  // With many rows, finding the pairs again costs less than their memory.
  constexpr int most_keeping_tasks = 8192;
  tables_.kept = nullptr;
  tables_.kept_room = backend_.processor().kept_pairs;
  if (gradient && !virial && tasks_ <= most_keeping_tasks) {
    tables_.kept = kept_.reserve(static_cast<std::size_t>(tasks_) * tables_.kept_room);
    tables_.kept_count = kept_count_.reserve(tasks_);
  }
  tables_.band_gradient = gradient ? band_gradient_.reserve(band_gradients_) : nullptr;
  tables_.task_gradient =
      gradient && sums_row_gradients_ ? task_gradient_.reserve(tasks_) : nullptr;
  tables_.task_virial = virial ? task_virial_.reserve(std::size_t{virial_size} * tasks_) : nullptr;
}

void PointSums::forward()
{
  backend_.enqueue(PointsStage<false>{}, tasks_);
  if (tables_.task_gradient != nullptr) backend_.enqueue(SumRowGradients{}, tasks_);
  backend_.enqueue(SumPointRows{row_span_.data(), span_sum_.data()}, row_spans_);
}

void PointSums::backward()
{
  backend_.enqueue(PointsStage<true>{}, tasks_);
  if (sums_row_gradients_) backend_.enqueue(AddOtherRanksRows{}, tasks_);
}

// A task touches some tens of bodies, so a GPU gives it a warp.
void PointSums::spread()
{
  const Processor &processor = backend_.processor();
  const int threads =
      processor.is_device ? 32 * std::min(tasks_, processor.teams) : std::min(tasks_, 1);
  backend_.enqueue(SpreadScattered{threads}, threads);
}

} // namespace gpucoord
