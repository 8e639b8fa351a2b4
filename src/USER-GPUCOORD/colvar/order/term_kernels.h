// The two ends of the way back through the quantities: from the reductions, and to the forces.
#pragma once

#include "colvar/step.h"

namespace gpucoord {

// The argument is the term, and `to` has the totals. Terms can share their numbers, so each has a
// stage to itself.
template <> struct Kernel<Stage::pull_sites> {
  static GPUCOORD_INLINE void run(const Step &step, const Launch &launch, int slot)
  {
    if (step.weight[launch.argument] == 0) return;
    if (slot == 0) static_cast<OrderTotals *>(launch.to)->engaged = 1;
    const TermView &term = step.term[launch.argument];
    if (slot >= term.row_count || !is_own_slot(step, term.rows, slot)) return;
    const double weight = term.order.presence(slot);
    if (weight == 0) return;
    const double n = term.order.value[slot];
    double by_value = 0;
    double by_weight = 0;
    for (int k = term.first_colvar; k < term.end_colvar; ++k) {
      const int index = step.colvar_of_term[k];
      const double slope = step.colvar_slope[index];
      if (slope == 0) continue;
      const Reduction &reduction = step.colvar[index].reduction;
      const FieldTotals field = step.colvar[index].totals(step.total[launch.argument]);
      const ReducedSums sums = step.reduced[index];
      with_reduction(reduction, field, [&](const auto &kind) {
        by_value += slope * kind.slope(n, sums);
        if (term.order.weight.slope != nullptr) by_weight += slope * kind.by_weight(n, sums);
      });
    }
    term.order.value.pull(slot, weight * by_value);
    term.order.weight.pull(slot, by_weight);
  }
};

// The argument is the set, `from` has its gradients, and `to` has the totals.
template <> struct Kernel<Stage::spread_order> {
  static GPUCOORD_INLINE void run(const Step &step, const Launch &launch, int slot)
  {
    if (static_cast<const OrderTotals *>(launch.to)->engaged == 0) return;
    const Vec3d g = static_cast<const Vec3d *>(launch.from)[slot];
    if (g.x != 0 || g.y != 0 || g.z != 0)
      step.add_gradient(step.set[launch.argument].body[slot], g);
  }
};

} // namespace gpucoord
