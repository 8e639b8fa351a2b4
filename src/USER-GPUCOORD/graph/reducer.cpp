#include "graph/reducer.h"

#include "graph/backward_stages.h"

namespace gpucoord {

Reducer::Reducer(Workspace &work, Step &step, const Nodes &nodes,
                 const std::vector<Colvar> &colvars,
                 const std::vector<std::vector<Weighted>> &outputs)
    : work_(work), step_(step), nodes_(nodes), array_(work.backend), colvar_(work.backend),
      colvar_of_array_(work.backend), first_entry_(work.backend), entry_(work.backend),
      use_(work.backend), site_span_(work.backend), reduction_span_(work.backend),
      adjoint_span_(work.backend), virial_span_(work.backend), span_sum_(work.backend),
      span_reduced_(work.backend), output_slope_(work.backend), colvar_slope_(work.backend),
      adjoint_(work.backend), array_virial_(work.backend), span_virial_(work.backend),
      backward_(work.backend), virial_mailbox_(work.backend)
{
  std::vector<std::vector<Weighted>> uses(colvars.size());
  for (int output = 0; output < count_of(outputs); ++output) {
    for (const Weighted &entry : outputs[output]) {
      entries_.push_back(entry);
      uses[entry.index].push_back({output, entry.coefficient});
    }
    first_entries_.push_back(count_of(entries_));
  }
  for (int k = 0; k < count_of(colvars); ++k) {
    ColvarView &view = colvars_.emplace_back();
    view.array = nodes.array_of(k);
    view.weighted = nodes[view.array].form == ArrayForm::weighted;
    view.reduction = colvars[k].reduction;
    view.first_use = count_of(uses_);
    uses_.insert(uses_.end(), uses[k].begin(), uses[k].end());
    view.end_use = count_of(uses_);
    counts_pairs_once_.push_back(colvars[k].counts_pairs_once ? 1 : 0);
  }
  for (int k = 0; k < nodes.array_count(); ++k) {
    ArrayView &view = arrays_.emplace_back();
    view.form = nodes[k].form;
    view.first_colvar = count_of(colvars_of_arrays_);
    colvars_of_arrays_.insert(colvars_of_arrays_.end(), nodes.colvars_of(k).begin(),
                              nodes.colvars_of(k).end());
    view.end_colvar = count_of(colvars_of_arrays_);
  }
}

// These never change.
void Reducer::upload_combinations()
{
  if (step_.backward != nullptr) return;
  step_.first_entry = first_entry_.assign(first_entries_);
  step_.entry = entry_.assign(entries_);
  step_.use = use_.assign(uses_);
  step_.colvar_of_array = colvar_of_array_.assign(colvars_of_arrays_);
  step_.output_slope = output_slope_.reserve(first_entries_.size());
  step_.colvar_slope = colvar_slope_.reserve(colvars_.size());
  step_.adjoint = adjoint_.reserve(arrays_.size());
  work_.array_virial = array_virial_.reserve(virial_size * arrays_.size());
  step_.backward = backward_.reserve(1);
}

// A reduction over pairs goes by the larger side.
int Reducer::rows_to_reduce(int array) const
{
  const Node &node = nodes_[array];
  if (node.form != ArrayForm::pairs) return node.count();
  return std::max(node.count(), work_.neighborhood.sets()[node.pairs[0].columns].count);
}

void Reducer::lay_out_totals()
{
  std::vector<Span> spans;
  std::vector<int> first_span{0};
  for (int k = 0; k < count_of(arrays_); ++k) {
    if (arrays_[k].form == ArrayForm::weighted)
      add_spans(work_.backend.processor(), k, nodes_[k].count(), spans);
    first_span.push_back(count_of(spans));
  }
  site_spans_ = count_of(spans);
  site_span_.assign(spans);
  span_sum_.reserve(site_spans_);
  for (int k = 0; k < count_of(arrays_); ++k) {
    const Node &node = nodes_[k];
    ArrayView &view = arrays_[k];
    view.is_on_points = node.is_on_points();
    view.set = node.set;
    view.numbers = node.array;
    // Within one set, a weighted sweep counts each pair with the adjoints of both ends.
    view.virial_share = view.form == ArrayForm::numbers && node.pairs.size() == 1 ? 0.5 : 1;
    view.parts = view.is_on_points ? work_.points.parts_of(k) : TotalParts{nullptr, -1};
    if (view.form == ArrayForm::weighted)
      view.parts = {span_sum_.data() + first_span[k], first_span[k + 1] - first_span[k]};
  }
  step_.array = array_.assign(arrays_);
}

void Reducer::lay_out_adjoints()
{
  // Short spans hide the latency of memory, where nothing has to add them up.
  constexpr int turns_of_weighted = 8;
  const Processor &processor = work_.backend.processor();
  std::vector<Span> spans;
  for (int k = 0; k < count_of(arrays_); ++k)
    if (arrays_[k].form == ArrayForm::numbers || arrays_[k].form == ArrayForm::pairs)
      add_spans(processor, k, rows_to_reduce(k), spans);
  plain_adjoint_spans_ = count_of(spans);
  weighted_spans_.clear();
  for (int k = 0; k < count_of(arrays_); ++k) {
    if (arrays_[k].form != ArrayForm::weighted) continue;
    const int first = count_of(spans);
    add_spans(processor, k, nodes_[k].count(), spans, turns_of_weighted);
    weighted_spans_.push_back({k, first, count_of(spans)});
  }
  adjoint_span_.assign(spans);
  step_.bound_parts = count_of(arrays_) + plain_adjoint_spans_;
}

void Reducer::lay_out_colvars()
{
  const ColvarView *uploaded = colvar_.reserve(colvars_.size());
  std::vector<Span> spans;
  for (int k = 0; k < count_of(colvars_); ++k) {
    ColvarView &colvar = colvars_[k];
    const Node &node = nodes_[colvar.array];
    const bool is_mean = colvar.reduction.is_linear() && colvar.reduction.is_second;
    const double per_pair = counts_pairs_once_[k] != 0 ? 0.5 : 1;
    colvar.sites = node.site_count[0];
    colvar.factor = !is_mean ? per_pair : colvar.weighted ? 1 : 1 / colvar.sites;
    if (node.is_on_points() && work_.points[colvar.array].each_pair_once) colvar.factor *= 2;
    if (node.form == ArrayForm::pairs) {
      AnyPairFunction &function = work_.points[colvar.array].function;
      function = AnyPairFunction::of(ReducedDistance{
          function.as<Separation>(),
          {&uploaded[k].reduction, step_.total + colvar.array, step_.reduced + k, per_pair}});
    }

    // Where all ranks have the numbers of all rows, one of them reduces those.
    const bool is_others_work =
        node.form == ArrayForm::numbers && node.rows_are_shared && work_.ranks.rank() != 0;
    colvar.first_span = count_of(spans);
    if (!colvar.reduction.is_linear() && !is_others_work)
      add_spans(work_.backend.processor(), k, rows_to_reduce(colvar.array), spans);
    colvar.end_span = count_of(spans);
  }
  reduction_spans_ = count_of(spans);
  reduction_span_.assign(spans);
  span_reduced_.reserve(reduction_spans_);
  std::vector<ColvarView> views = colvars_;
  for (ColvarView &view : views) view.reduction = work_.formulas.for_kernels(view.reduction);
  step_.colvar = colvar_.assign(views);
}

void Reducer::lay_out_virial()
{
  std::vector<Span> spans;
  const int tasks = work_.points.tasks();
  for (int begin = 0; begin < tasks; begin += most_parts)
    spans.push_back({SumVirial::of_tasks, begin, std::min(begin + most_parts, tasks)});
  for (const int k : nodes_.swept()) spans.push_back({k, 0, 0});
  if (!weighted_spans_.empty()) spans.push_back({SumVirial::of_nodes, 0, 0});
  virial_spans_ = count_of(spans);
  virial_span_.assign(spans);
  span_virial_.reserve(virial_size * spans.size());
}

void Reducer::lay_out()
{
  upload_combinations();
  lay_out_totals();
  lay_out_adjoints();
  lay_out_colvars();
  lay_out_virial();
  work_.points.upload();
}

double Reducer::value(int colvar, const PairSum &total, const ReducedSums &sums) const
{
  return value_of(colvars_[colvar], total, sums);
}

void Reducer::sum()
{
  work_.backend.enqueue(SumSites{site_span_.data(), span_sum_.data()}, site_spans_);
  if (arrays_.size() > nodes_.swept().size()) work_.backend.enqueue(SumArrays{}, count_of(arrays_));
}

void Reducer::reduce()
{
  work_.backend.enqueue(ReduceSpans{reduction_span_.data(), span_reduced_.data()},
                        reduction_spans_);
  work_.backend.enqueue(JoinSpans{span_reduced_.data()}, count_of(colvars_));
}

void Reducer::form_adjoints(const std::vector<Word> &engaged_arrays)
{
  Backend &backend = work_.backend;
  backend.enqueue(FormSlopes{}, count_of(first_entries_) - 1);
  backend.enqueue(WeighArrays{}, count_of(arrays_));
  backend.enqueue(FormAdjoints{adjoint_span_.data()}, plain_adjoint_spans_);
  // Weighted arrays can share their memory, so each has a stage to itself.
  for (const auto &[array, begin, end] : weighted_spans_)
    if (engaged_arrays[array] != 0)
      backend.enqueue(FormAdjoints{adjoint_span_.data() + begin}, end - begin);
}

void Reducer::send_virial()
{
  work_.backend.enqueue(
      SumVirial{virial_span_.data(), array_virial_.data(), work_.virial, span_virial_.data()},
      virial_spans_);
  virial_parts_.resize(std::size_t{virial_size} * virial_spans_);
  virial_mailbox_.deliver(span_virial_.data(), virial_parts_.size() * sizeof(double));
}

Virial Reducer::receive_virial()
{
  virial_mailbox_.receive(virial_parts_.data());
  Virial virial{};
  for (std::size_t k = 0; k < virial_parts_.size(); ++k)
    virial[k % virial_size] += virial_parts_[k];
  return virial;
}

} // namespace gpucoord
