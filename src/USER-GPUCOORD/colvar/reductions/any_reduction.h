#pragma once

#include "colvar/reductions/between.h"
#include "colvar/reductions/extremum.h"
#include "colvar/reductions/inverse_minimum.h"
#include "colvar/reductions/moment.h"
#include "colvar/reductions/soft_extremum.h"
#include "colvar/reductions/sum.h"
#include "colvar/reductions/threshold.h"

namespace gpucoord {

// Calls use() with the reduction.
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
  else if (kind == Kind::between)
    use(Between{{}, reduction.window});
  else if (kind == Kind::min)
    use(InverseMinimum{reduction.width});
  else if (kind == Kind::lowest || kind == Kind::highest)
    use(Extremum{kind == Kind::highest ? 1.0 : -1.0});
  else if (kind == Kind::sum || kind == Kind::mean)
    use(kind == Kind::mean ? Sum{{}, 1 / field.sites, field.sum / field.sites} : Sum{{}, 1, 0});
  else
    use(SoftExtremum{kind == Kind::softmax ? reduction.width : -reduction.width});
}

} // namespace gpucoord
