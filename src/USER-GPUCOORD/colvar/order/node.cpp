#include "colvar/order/node.h"

namespace gpucoord {

int Node::teams() const
{
  const Processor &processor = work_.backend.processor();
  return std::min(ceil_div(count(), processor.least_span), processor.teams);
}

void Node::plan_pairs(const Box &box, int rows, int columns, double cutoff)
{
  Neighborhood &neighborhood = work_.neighborhood;
  PairPlan plan{rows, columns, cutoff, wants_tiles};
  neighborhood.want_nearest_images(cutoff);
  if (wants_tiles && !is_too_narrow(box, cutoff)) {
    plan.list = neighborhood.use_tiles(rows, columns, cutoff, false);
  } else {
    // Cells need a size, even where there is no cutoff.
    const double cell = std::min(cutoff, norm(box.bounding_size()));
    for (const int side : {rows, columns}) neighborhood.sets().want_whole(side, cell);
  }
  pairs.push_back(plan);
}

Neighbors Node::neighbors(const PairPlan &plan) const
{
  return {plan.rows, plan.columns, plan.cutoff,
          plan.list >= 0 ? work_.neighborhood.list(plan.list).view().tiles : Tiles{}};
}

void Node::fill_halo(int of_set, double *data, int width) const
{
  if (data != nullptr) work_.neighborhood.sets().exchange_values({{of_set, data}}, width);
}

} // namespace gpucoord
