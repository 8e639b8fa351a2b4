// How an engine evaluates each colvar, and what that takes, for the log and for warnings.
#include "graph/engine.h"

#include "neighbor/set_stages.h"

#include <set>

namespace gpucoord {

// The longest pairs, and of those the ones of the array's own sites.
PairPlan Engine::leading_pairs(int array) const
{
  const Node &last = nodes_[array];
  if (last.form != ArrayForm::weighted) return last.pairs[0];
  PairPlan leading{last.set, last.set, nodes_.traits(array).cutoff, true};
  for (const bool of_own_sites : {false, true})
    for (const Node *node : nodes_.ancestry(array))
      for (const PairPlan &plan : node->pairs)
        if ((plan.rows == last.set) == of_own_sites && plan.cutoff == leading.cutoff)
          leading = plan;
  return leading;
}

std::vector<double> Engine::estimate_pairs(const Frame &frame)
{
  return or_start_afresh([&] {
    values();
    late_failure_.rethrow();
    debt_ = Debt::plan;
    renew(staging_.reach(take_in(frame), needs()), Renewal::regrouping);
    const int arrays = nodes_.array_count();
    std::vector<PairEstimate> estimates;
    for (int array = 0; array < arrays; ++array) {
      const PairPlan plan = leading_pairs(array);
      const bool meets_all = work_.points.has(array) && work_.points[array].each_pair_once;
      estimates.push_back({plan.rows, plan.columns, meets_all ? no_cutoff : plan.cutoff, 0});
    }
    Buffer<PairEstimate> on_backend(*backend_);
    backend_->enqueue(EstimatePairs{on_backend.assign(estimates)}, arrays);
    on_backend.read(estimates, arrays);
    for (int array = 0; array < arrays; ++array) candidates_[array] = estimates[array].candidates;
    std::vector<double> of_all_ranks = candidates_;
    ranks_.sum(of_all_ranks.data(), of_all_ranks.size());

    std::vector<double> pairs;
    for (int array = 0; array < arrays; ++array) {
      const PairPlan plan = leading_pairs(array);
      // Within one side, every site has been counted as its own candidate.
      double met = plan.is_within_one_side ? (of_all_ranks[array] - nodes_[array].site_count[0]) / 2
                                           : of_all_ranks[array];
      if (plan.cutoff == 0) met = 0;
      if (const std::size_t listed = nodes_.traits(array).own.listed_pairs)
        met = static_cast<double>(listed);
      for (const int colvar : nodes_.colvars_of(array)) {
        pairs.resize(std::max(colvar + 1, count_of(pairs)));
        pairs[colvar] = met;
      }
    }
    return pairs;
  });
}

Plan Engine::plan(int colvar) const
{
  const int array = nodes_.array_of(colvar);
  Plan plan;
  bool has_tiles = false;
  for (const Node *node : nodes_.ancestry(array)) {
    plan.mixed = plan.mixed || node->has_bonds_in_float;
    for (const PairPlan &pairs : node->pairs) {
      has_tiles = has_tiles || pairs.list >= 0;
      if (plan.remark.empty()) plan.remark = pairs.why_no_tiles();
    }
  }
  plan.path = has_tiles && plan.remark.empty()            ? "tiles"
              : nodes_.traits(array).own.listed_pairs > 0 ? "pairs"
                                                          : "points";
  const PairPlan leading = leading_pairs(array);
  plan.mixed = plan.mixed || leading.mixed;
  if (leading.cutoff != no_cutoff && neighborhood_.sets().lacks_bins(leading.columns))
    plan.remark += std::string(plan.remark.empty() ? "" : "; ") +
                   "LAMMPS has no usable bins, so on a grid of its own";
  return plan;
}

Cost Engine::cost(int colvar)
{
  return or_start_afresh([&] {
    const int array = nodes_.array_of(colvar);
    const PairPlan leading = leading_pairs(array);
    const int own_candidates =
        leading.is_within_one_side ? neighborhood_.sets()[leading.rows].members : 0;
    Cost cost{leading.list >= 0 ? neighborhood_.list(leading.list).pairs()
                                : candidates_[array] - own_candidates};
    if (leading.cutoff == 0) cost.pairs = 0;
    std::set<int> lists;
    for (const Node *node : nodes_.ancestry(array)) {
      cost.list_bytes += static_cast<double>(node->list_bytes);
      for (const PairPlan &pairs : node->pairs)
        if (pairs.list >= 0 && lists.insert(pairs.list).second)
          cost.list_bytes += static_cast<double>(neighborhood_.list(pairs.list).bytes());
    }
    ranks_.sum(&cost.pairs, sizeof cost / sizeof(double));
    if (leading.is_within_one_side) cost.pairs /= 2;
    if (const std::size_t listed = nodes_.traits(array).own.listed_pairs)
      cost.pairs = static_cast<double>(listed);
    return cost;
  });
}

Engine::SiteCounts Engine::site_counts(int colvar) const
{
  const double *sites = nodes_[nodes_.array_of(colvar)].site_count;
  return {std::min(sites[0], sites[1]), std::max(sites[0], sites[1])};
}

} // namespace gpucoord
