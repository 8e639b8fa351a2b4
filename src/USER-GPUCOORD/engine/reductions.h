// The non-linear reductions: from each atom's n_i to the value, and to the weight dvalue/dn_i.
#pragma once

#include "engine/groups.h"

namespace gpucoord {

struct CountThreshold {
  int count;
  const double *n;
  SiteWriter writer;
  Switch q;
  bool above;

  GPUCOORD_INLINE void operator()(int k, Tally<1> &sum) const
  {
    RationalValue<double> term{1, 0, 0};
    const double x = n[k] / q.r0;
    if (n[k] >= q.cutoff) {
      term = {0, 1, 0};
    } else if (x > 1e-300) {
      term = rational(x, q.shape.n, q.shape.m);
      term = {(term.value - q.floor) * q.gain, term.complement * q.gain,
              term.slope * q.gain / q.r0};
    }
    sum[0] += above ? term.complement : term.value;
    writer.set_weight(k, above ? -term.slope : term.slope);
  }
};

struct SumMoments {
  int count;
  const double *n;
  double mean;
  int order;

  GPUCOORD_INLINE void operator()(int k, Tally<2> &sum) const
  {
    const double lower = integer_power(n[k] - mean, order - 1);
    sum[0] += lower * (n[k] - mean);
    sum[1] += lower;
  }
};

struct WeighMoment {
  int count;
  const double *n;
  SiteWriter writer;
  double mean;
  int order;
  double lower_moment; // The part that comes through the mean.
  double factor;

  GPUCOORD_INLINE void operator()(int k) const
  {
    writer.set_weight(k, factor * (integer_power(n[k] - mean, order - 1) - lower_moment));
  }
};

struct FindPeak {
  int count;
  const double *n;
  double sign;

  GPUCOORD_INLINE void operator()(int k, Tally<0, 1> &peak) const
  {
    peak[0] = greater(peak[0], sign * n[k]);
  }
};

// Exponentials are taken relative to the peak, so none overflows.
struct Exponentials {
  int count;
  const double *n;
  SiteWriter writer;
  double peak;
  double width; // Negative for a minimum.
  double total;

  [[nodiscard]] GPUCOORD_INLINE double term(int k) const { return std::exp((n[k] - peak) / width); }
  GPUCOORD_INLINE void operator()(int k, Tally<1> &sum) const { sum[0] += term(k); }
  GPUCOORD_INLINE void operator()(int k) const { writer.set_weight(k, term(k) / total); }
};

// `count_sum` is this rank's sum of n_i.
template <class Backend>
double reduce_counts(Backend &backend, Communicator &ranks, const Reduction &reduction,
                     Group<Backend> &group, double count_sum, bool set_weights)
{
  using Kind = Reduction::Kind;
  const int owned = group.owned;
  const double *n = group.counts.data();
  if (reduction.kind == Kind::lessthan || reduction.kind == Kind::morethan) {
    const CountThreshold job{owned, n, group.writer(), reduction.threshold,
                             reduction.kind == Kind::morethan};
    return ranks.sum(backend.template reduce<Tally<1>>("threshold", job)[0]);
  }
  if (reduction.kind == Kind::moment) {
    const int order = reduction.order;
    const double mean = ranks.sum(count_sum) / group.total;
    auto sums = backend.template reduce<Tally<2>>("moment", SumMoments{owned, n, mean, order});
    ranks.sum(sums.entry, 2);
    if (set_weights)
      backend.for_each("moment weights", WeighMoment{owned, n, group.writer(), mean, order,
                                                     sums[1] / group.total, order / group.total});
    return sums[0] / group.total;
  }
  const double sign = reduction.kind == Kind::softmax ? 1 : -1;
  const double peak =
      ranks.max(backend.template reduce<Tally<0, 1>>("peak", FindPeak{owned, n, sign})[0]);
  Exponentials job{owned, n, group.writer(), sign * peak, sign * reduction.width, 0};
  job.total = ranks.sum(backend.template reduce<Tally<1>>("exponentials", job)[0]);
  if (set_weights) backend.for_each("exponential weights", job);
  return job.peak + job.width * std::log(job.total);
}

} // namespace gpucoord
