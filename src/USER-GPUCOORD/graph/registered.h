// The kernels of all operations, by their roles. The build writes gpucoord_operations.h from the
// files in ops/.
#pragma once

#include "gpucoord_operations.h"

namespace gpucoord {

using BondEvaluators = WithRole<Role::bond_evaluator, Operations>;
using Reductions = WithRole<Role::reduction, Operations>;

// Calls use() with the reduction's kernel.
template <class Use>
GPUCOORD_INLINE void with_reduction(const Reduction &reduction, const ArrayTotals &totals,
                                    const Use &use)
{
  visit(Reductions{}, reduction.id,
        [&](auto type) GPUCOORD_LAMBDA { use(typename decltype(type)::Is(reduction, totals)); });
}

} // namespace gpucoord
