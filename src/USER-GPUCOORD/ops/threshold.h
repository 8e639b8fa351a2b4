// lessthan and morethan: a smooth count of the sites below or above a threshold.
#pragma once

#include "ops/base/reduction.h"

namespace gpucoord {

GPUCOORD_RARE ValueAndSlope<double> shape_at(const Shape<double> &shape, double x)
{
  return shape.at(x, true);
}

struct Threshold : WithoutPeak {
  static constexpr Kernel kernel{"threshold", Role::reduction};
  static constexpr ReductionStyle styles[] = {
      {"lessthan", ReductionStyle::Takes::threshold, false},
      {"morethan", ReductionStyle::Takes::threshold, false}};

  const Switch &q;
  bool above;

  GPUCOORD_INLINE Threshold(const Reduction &given, const ArrayTotals & /*totals*/)
      : q(given.threshold), above(given.is_second)
  {
  }

  [[nodiscard]] GPUCOORD_INLINE RationalValue<double> at(double n) const
  {
    if (n >= q.cutoff) return {0, 1, 0};
    const double x = (n - q.d0) / q.r0;
    if (!(x > 1e-300)) return {1, 0, 0};
    RationalValue<double> term{};
    if (q.shape.kind == SwitchKind::rational) {
      term = rational(x, q.shape.n, q.shape.m);
    } else {
      const ValueAndSlope<double> s = shape_at(q.shape, x);
      term = {s.value, 1 - s.value, s.slope};
    }
    return {(term.value - q.floor) * q.gain, term.complement * q.gain, term.slope * q.gain / q.r0};
  }

  GPUCOORD_INLINE void add(double n, ReducedSums &sums) const
  {
    sums.first += above ? at(n).complement : at(n).value;
  }

  static GPUCOORD_INLINE double value(const ReducedSums &sums) { return sums.first; }

  [[nodiscard]] GPUCOORD_INLINE double slope(double n, const ReducedSums & /*sums*/) const
  {
    return (above ? -1 : 1) * at(n).slope;
  }

  [[nodiscard]] GPUCOORD_INLINE double by_weight(double n, const ReducedSums & /*sums*/) const
  {
    return part_of(*this, n, 0).first;
  }
};

namespace registered {
using threshold = List<Threshold>;
}

} // namespace gpucoord
