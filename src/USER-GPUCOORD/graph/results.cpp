#include "graph/results.h"

#include <algorithm>

namespace gpucoord {
namespace {

template <class T> constexpr std::size_t doubles_in = sizeof(T) / sizeof(double);

constexpr std::size_t doubles_in_statuses = 2 * doubles_in<Status>;

} // namespace

Results::Results(Workspace &work, const Nodes &nodes, const std::vector<Colvar> &colvars)
    : work_(work), nodes_(nodes), colvar_count_(static_cast<int>(colvars.size())),
      found_(work.backend), received_(size(true)), on_host_(parts_of(received_.data())),
      shared_mailbox_(work.backend)
{
  for (const Colvar &colvar : colvars) {
    const Reduction &reduction = colvar.reduction;
    has_reductions_ = has_reductions_ || !reduction.is_linear();
    reductions_read_totals_ = reductions_read_totals_ || reduction.reads_totals();
  }
}

std::size_t Results::size(bool with_reductions) const
{
  return doubles_in_statuses + nodes_.array_count() * doubles_in<PairSum> +
         (with_reductions ? colvar_count_ * doubles_in<ReducedSums> : 0);
}

Results::Parts Results::parts_of(double *first) const
{
  return {reinterpret_cast<Status *>(first),
          reinterpret_cast<PairSum *>(first + doubles_in_statuses),
          reinterpret_cast<ReducedSums *>(first + size(false))};
}

Status *Results::reset(Step &step)
{
  forget();
  const Parts parts = parts_of(found_.assign_zeros(size(true)));
  work_.total = step.total = parts.total;
  step.reduced = parts.reduced;
  work_.ranks.widen(size(has_reductions_));
  return parts.status;
}

void Results::deliver()
{
  work_.mailbox.deliver(found_.data(), size(has_reductions_) * sizeof(double));
}

void Results::deliver_shared_numbers()
{
  shared_numbers_.resize(work_.points.shared_count());
  shared_mailbox_.deliver(work_.points.shared(), shared_numbers_.size() * sizeof(double));
}

// What is left there from earlier calls would be added up again and again.
void Results::clear_idle_reductions(const std::vector<Word> &active) const
{
  for (int k = 0; k < colvar_count_; ++k)
    if (active[nodes_.array_of(k)] == 0) on_host_.reduced[k] = {};
}

void Results::merge_reductions(const double *from, double *into) const
{
  const auto *theirs = reinterpret_cast<const ReducedSums *>(from);
  auto *ours = reinterpret_cast<ReducedSums *>(into);
  for (int k = 0; k < colvar_count_; ++k) {
    const double peak = std::max(theirs[k].peak, ours[k].peak);
    const ReducedSums a = theirs[k].under(peak);
    const ReducedSums b = ours[k].under(peak);
    ours[k] = {peak, a.first + b.first, a.second + b.second};
  }
}

void Results::merge_totals(const double *from, double *into) const
{
  for (std::size_t k = 0; k < doubles_in_statuses; ++k) into[k] = std::max(into[k], from[k]);
  const bool with_reductions = has_reductions_ && !reductions_need_totals();
  for (std::size_t k = doubles_in_statuses; k < size(false); ++k) into[k] += from[k];
  if (with_reductions) merge_reductions(from + size(false), into + size(false));
  for (std::size_t k = size(with_reductions); k < message_.size(); ++k) into[k] += from[k];
}

void Results::add_ranks_totals(int turn, const std::vector<Word> &active)
{
  const bool with_reductions = has_reductions_ && !reductions_need_totals();
  on_host_.status[1 - turn] = {};
  for (int k = 0; k < nodes_.array_count(); ++k)
    if (active[k] == 0) on_host_.total[k] = {};
  clear_idle_reductions(active);
  if (!shared_numbers_.empty()) shared_mailbox_.receive(shared_numbers_.data());
  message_.assign(received_.data(), received_.data() + size(with_reductions));
  message_.insert(message_.end(), shared_numbers_.begin(), shared_numbers_.end());
  work_.ranks.widen(message_.size());
  work_.ranks.merge(message_.data(), message_.size(),
                    [this](const double *from, double *into) { merge_totals(from, into); });

  // The steepness stays this rank's own, as do the forces that it bounds, unless it counts pairs or
  // weights, or those forces include other ranks' parts.
  const Parts merged = parts_of(message_.data());
  for (int k = 0; k < nodes_.array_count() && !work_.points.sums_row_gradients(); ++k)
    if (nodes_[k].form == ArrayForm::total || nodes_[k].form == ArrayForm::numbers)
      merged.total[k].steepness = on_host_.total[k].steepness;
  std::copy_n(message_.begin(), size(with_reductions), received_.begin());
  std::copy_n(message_.data() + size(with_reductions), shared_numbers_.size(),
              shared_numbers_.begin());
  owes_totals_ = true;
  owes_reductions_ = with_reductions;
}

void Results::add_ranks_reductions(const std::vector<Word> &active)
{
  clear_idle_reductions(active);
  work_.ranks.merge(&on_host_.reduced->peak, size(true) - size(false),
                    [this](const double *from, double *into) { merge_reductions(from, into); });
  owes_reductions_ = true;
}

void Results::post()
{
  const Parts found = parts_of(found_.data());
  if (std::exchange(owes_totals_, false)) {
    work_.mailbox.post(work_.points.shared(), shared_numbers_.data(),
                       shared_numbers_.size() * sizeof(double));
    work_.mailbox.post(found.total, on_host_.total, nodes_.array_count() * sizeof(PairSum));
  }
  if (std::exchange(owes_reductions_, false))
    work_.mailbox.post(found.reduced, on_host_.reduced, colvar_count_ * sizeof(ReducedSums));
}

} // namespace gpucoord
