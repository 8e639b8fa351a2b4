#include "colvar/schedule.h"

#include "colvar/walk.h"

#include <algorithm>
#include <climits>

namespace gpucoord {
namespace {

// A team adds up this many sums by itself sooner than another stage would.
constexpr int most_parts = 1024;

template <class T> int count_of(const std::vector<T> &items)
{
  return static_cast<int>(items.size());
}

// Enough to keep the processor busy, while each still has some columns.
int slices_for(const Processor &processor, const TermView &term, const SetView &columns,
               double all_rows)
{
  if (term.partner != nullptr) return 1;
  const bool by_cells = columns.grid.table != nullptr && term.cutoff != no_cutoff;
  const int candidates = by_cells ? std::min(columns.count, 512) : columns.count;
  // One thread adds up the slices of a row whose own number is needed.
  const double most = std::min(candidates / processor.least_slice, term.linear ? INT_MAX : 64);
  return static_cast<int>(std::max(std::min(processor.teams / all_rows, most), 1.0));
}

int larger_side(const TermView &term, const SiteSets &sets)
{
  return std::max(sets[term.rows].count, sets[term.columns].count);
}

} // namespace

Schedule::Schedule(Backend &backend, Communicator &ranks, Formulas &formulas, Step &step,
                   const std::vector<Colvar> &colvars,
                   const std::vector<std::vector<Weighted>> &outputs)
    : numbers(backend), backend_(backend), ranks_(ranks), formulas_(formulas), step_(step),
      first_entries_{0}, term_(backend), colvar_(backend), colvar_of_term_(backend),
      first_entry_(backend), term_of_task_(backend), touched_(backend), entry_(backend),
      use_(backend), row_span_(backend), reduction_span_(backend), adjoint_span_(backend),
      virial_span_(backend), task_sum_(backend), span_sum_(backend), span_reduced_(backend),
      adjoints_(backend), output_slope_(backend), colvar_slope_(backend), weight_(backend),
      task_virial_(backend), term_virial_(backend), span_virial_(backend), kept_(backend),
      kept_count_(backend), band_gradient_(backend), task_gradient_(backend), scattered_(backend),
      scatter_(backend)
{
  std::vector<std::vector<Weighted>> uses(colvars.size());
  for (int output = 0; output < count_of(outputs); ++output) {
    for (const Weighted &entry : outputs[output]) {
      entries_.push_back(entry);
      uses[entry.index].push_back({output, entry.coefficient});
    }
    first_entries_.push_back(count_of(entries_));
  }
  for (std::size_t k = 0; k < colvars.size(); ++k) {
    ColvarView &view = colvars_.emplace_back();
    view.reduction = colvars[k].reduction;
    view.reduction.weighted = colvars[k].field.is_order_parameter();
    view.first_use = count_of(uses_);
    uses_.insert(uses_.end(), uses[k].begin(), uses[k].end());
    view.end_use = count_of(uses_);
    within_one_side_.push_back(colvars[k].field.within_one_side() ? 1 : 0);
  }
}

void Schedule::upload_combinations()
{
  if (step_.scatter != nullptr) return;
  step_.first_entry = first_entry_.assign(first_entries_);
  step_.entry = entry_.assign(entries_);
  step_.use = use_.assign(uses_);
  step_.output_slope = output_slope_.reserve(first_entries_.size());
  step_.colvar_slope = colvar_slope_.reserve(colvars_.size());
  step_.weight = weight_.reserve(term_count_);
  step_.scatter = scatter_.reserve(1);
}

void Schedule::lay_out_walks(Terms &terms, const SiteSets &sets)
{
  const Processor &processor = backend_.processor();
  double all_rows = 0;
  for (int k = 0; k < terms.size(); ++k) {
    TermView &view = terms[k].view;
    view.row_count = sets[view.rows].count;
    if (view.is_walked()) all_rows += view.row_count;
  }
  if (all_rows > 8.0 * max_sites)
    throw Failure("the variables have more than " + std::to_string(8 * max_sites) +
                  " sites together on one rank: use more ranks");

  std::vector<int> term_of_task;
  std::vector<Span> spans;
  std::vector<SlotRange> parts(terms.size());
  for (int k = 0; k < terms.size(); ++k) {
    TermView &view = terms[k].view;
    if (view.on_tiles) continue;
    view.slices = view.of_order
                      ? 0
                      : slices_for(processor, view, sets[view.columns], std::max(all_rows, 1.0));
    view.first_task = count_of(term_of_task);
    const int count = view.slices * view.row_count;
    term_of_task.resize(term_of_task.size() + count, k);
    parts[k].begin = count_of(spans);
    if (!view.linear || count > most_parts)
      add_spans(processor, k, view.linear ? count : view.row_count, spans);
    parts[k].end = count_of(spans);
  }
  tasks = count_of(term_of_task);
  row_spans = count_of(spans);
  step_.term_of_task = term_of_task_.assign(term_of_task);
  step_.row_span = row_span_.assign(spans);
  step_.task_sum = task_sum_.reserve(tasks);
  step_.span_sum = span_sum_.reserve(row_spans);
  for (int k = 0; k < terms.size(); ++k) {
    TermView &view = terms[k].view;
    const bool in_spans = parts[k].end > parts[k].begin;
    view.part = in_spans ? step_.span_sum + parts[k].begin : step_.task_sum + view.first_task;
    view.part_count = in_spans ? parts[k].end - parts[k].begin : view.slices * view.row_count;
  }

  const int bodies = tasks > 0 ? step_.bodies.first_halo : 0;
  step_.scattered = scattered_.assign_zeros(bodies);
  step_.touched = touched_.reserve(bodies);
  touchers = processor.is_device ? 32 * std::min(tasks, processor.teams) : std::min(tasks, 1);
}

// Where a linear term meets all its columns, it has too many pairs to keep, but not too many sites.
void Schedule::lay_out_bands(Terms &terms, const SiteSets &sets)
{
  constexpr int most_bands = 16; // Each can have a thread, and takes memory for every column.
  constexpr int least_band_rows = 64;
  const std::int64_t room = std::int64_t{2} * most_bands * step_.bodies.first_halo + 1000000;
  band_gradients_ = 0;
  for (int k = 0; k < terms.size(); ++k) {
    TermView &view = terms[k].view;
    const SetView &columns = sets[view.columns];
    view.band_rows = 0;
    if (backend_.processor().is_device || !view.is_walked() || !view.linear || view.over_pairs ||
        !meets_all_columns(view, columns) || !is_dense(view))
      continue;
    view.band_rows = std::max(ceil_div(view.row_count, most_bands), least_band_rows);
    view.first_band_gradient = band_gradients_;
    const std::int64_t size = BandLayout{view, columns.count}.size();
    if (band_gradients_ + size <= room)
      band_gradients_ += size;
    else
      view.band_rows = 0;
  }
}

void Schedule::lay_out_fields(Terms &terms, const SiteSets &sets)
{
  std::size_t pool = 0;
  std::vector<Span> spans;
  std::vector<std::size_t> start(terms.size());
  has_row_gradients_ = terms.sum_row_gradients();
  for (int k = 0; k < terms.size() && has_row_gradients_; ++k)
    if (terms[k].rows_are_shared)
      start[k] = std::exchange(pool, pool + std::size_t{3} * terms[k].view.row_count);
  for (const bool shared : {true, false}) {
    for (int k = 0; k < terms.size(); ++k) {
      const Term &term = terms[k];
      if (term.linear || term.view.of_order || term.rows_are_shared != shared) continue;
      start[k] = std::exchange(pool, pool + term.view.row_count);
      add_spans(backend_.processor(), k, term.view.row_count, spans);
    }
    if (shared) shared_numbers = pool;
  }
  for (int k = 0; k < terms.size(); ++k)
    if (terms[k].over_pairs)
      add_spans(backend_.processor(), k, larger_side(terms[k].view, sets), spans);
  numbers.assign_zeros(pool);
  adjoints_.reserve(pool);
  for (int k = 0; k < terms.size(); ++k) {
    terms[k].view.number = numbers.data() + start[k];
    terms[k].view.adjoint = adjoints_.data() + start[k];
    terms[k].view.row_gradient = reinterpret_cast<Vec3d *>(terms[k].view.number);
  }
  adjoint_spans = count_of(spans);
  step_.adjoint_span = adjoint_span_.assign(spans);
  step_.bound_parts = terms.size() + adjoint_spans;
}

void Schedule::lay_out_colvars(Terms &terms, const SiteSets &sets)
{
  const ColvarView *uploaded = colvar_.reserve(colvars_.size());
  std::vector<int> colvar_of_term;
  std::vector<Span> spans;
  for (int k = 0; k < terms.size(); ++k) {
    Term &term = terms[k];
    term.view.first_colvar = count_of(colvar_of_term);
    colvar_of_term.insert(colvar_of_term.end(), term.colvars.begin(), term.colvars.end());
    term.view.end_colvar = count_of(colvar_of_term);
    for (const int index : term.colvars) {
      ColvarView &colvar = colvars_[index];
      colvar.term = k;
      colvar.sites = term.sites[0];
      const double per_pair = within_one_side_[index] != 0 ? 0.5 : 1;
      colvar.factor = colvar.reduction.kind == Reduction::Kind::mean && !term.over_pairs
                          ? 1 / colvar.sites
                          : per_pair;
      if (term.view.each_pair_once) colvar.factor *= 2;
      if (term.view.of_order) colvar.factor = 1;
      colvar.first_span = count_of(spans);
      if (term.over_pairs) {
        add_spans(backend_.processor(), index, larger_side(term.view, sets), spans);
        term.view.evaluator = AnyEvaluator(Distance{
            -1, {&uploaded[index].reduction, step_.total + k, step_.reduced + index, per_pair}});
      } else if (!colvar.reduction.is_linear() && (!term.rows_are_shared || ranks_.rank() == 0)) {
        add_spans(backend_.processor(), index, term.view.row_count, spans);
      }
      colvar.end_span = count_of(spans);
    }
  }
  reduction_spans = count_of(spans);
  step_.reduction_span = reduction_span_.assign(spans);
  step_.span_reduced = span_reduced_.reserve(reduction_spans);
  step_.colvar_of_term = colvar_of_term_.assign(colvar_of_term);
  std::vector<ColvarView> views = colvars_;
  for (ColvarView &view : views) view.reduction = formulas_.for_kernels(view.reduction);
  step_.colvar = colvar_.assign(views);
}

void Schedule::lay_out(Terms &terms, const Network &network, const SiteSets &sets)
{
  backend_.flush();
  for (const int k : terms.of_order()) terms[k].view.order = network[terms[k].quantity].numbers;
  term_count_ = terms.size();
  upload_combinations();
  lay_out_walks(terms, sets);
  lay_out_bands(terms, sets);
  lay_out_fields(terms, sets);
  lay_out_colvars(terms, sets);

  std::vector<Span> spans;
  for (int begin = 0; begin < tasks; begin += most_parts)
    spans.push_back({-1, begin, std::min(begin + most_parts, tasks)});
  for (const int k : terms.on_tiles()) spans.push_back({k, 0, 0});
  virial_spans = count_of(spans);
  step_.virial_span = virial_span_.assign(spans);

  std::vector<TermView> views;
  views.reserve(terms.size());
  for (int k = 0; k < terms.size(); ++k) views.push_back(terms[k].view);
  step_.term = term_.assign(views);
}

void Schedule::prepare(bool gradient, bool virial)
{
  // With many rows, finding the pairs again costs less than their memory.
  constexpr int most_keeping_tasks = 8192;
  step_.kept = nullptr;
  step_.kept_room = backend_.processor().kept_pairs;
  if (gradient && !virial && tasks <= most_keeping_tasks) {
    step_.kept = kept_.reserve(static_cast<std::size_t>(tasks) * step_.kept_room);
    step_.kept_count = kept_count_.reserve(tasks);
  }
  step_.band_gradient = gradient ? band_gradient_.reserve(band_gradients_) : nullptr;
  step_.task_gradient = gradient && has_row_gradients_ ? task_gradient_.reserve(tasks) : nullptr;
  step_.task_virial = nullptr;
  if (!virial) return;
  const auto room = [](Buffer<double> &buffer, std::size_t count) {
    return buffer.reserve(virial_size * count);
  };
  step_.task_virial = room(task_virial_, tasks);
  step_.term_virial = room(term_virial_, term_count_);
  step_.span_virial = room(span_virial_, virial_spans);
}

} // namespace gpucoord
