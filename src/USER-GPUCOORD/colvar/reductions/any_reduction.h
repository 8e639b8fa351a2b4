#pragma once

#include "colvar/reductions/moment.h"
#include "colvar/reductions/soft_extremum.h"
#include "colvar/reductions/threshold.h"

namespace gpucoord {

// Calls use() with a non-linear reduction.
template <class Use>
GPUCOORD_INLINE void with_reduction(const Reduction &reduction, const FieldTotals &field,
                                    const Use &use)
{
  using Kind = Reduction::Kind;
  const Kind kind = reduction.kind;
  if (kind == Kind::lessthan || kind == Kind::morethan)
    use(Threshold{{}, reduction.threshold, kind == Kind::morethan});
  else if (kind == Kind::moment)
    use(Moment{{}, reduction.order, field.sum / field.sites, 1 / field.sites});
  else
    use(SoftExtremum{kind == Kind::softmax ? reduction.width : -reduction.width});
}

} // namespace gpucoord
