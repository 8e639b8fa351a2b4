// A bond evaluator makes more of a site's pairs than their count. Each bond adds some functions g
// to the site's *sums*, in proportion to its share: the switching function times the neighbour's
// weight. The sum of the shares themselves is the site's *count*.
//
//   static constexpr Kernel kernel;      its name
//   static constexpr int capacity;       the most sums that it can have
//   int width()                          its sums
//   int parity()                         1 if g(-d) = g(d), -1 if g(-d) = -g(d), else 0
//
//   void add(bond, share, sum)           adds share * g
//   Projection<V> project(bond, adjoint) adjoint . g, and its gradient by the separation
//   double finish(site)                  the site's value. It may rewrite the sums.
//   void backward(site, value, adjoints) from the adjoints of what finish() made, to those of what
//                                        it was given
//
// The first two take scalars of its type Real, or SIMD vectors. Adjoints past the width are zero.
// An evaluator derives from OfSeparation or OfInputs, as g depends on the separation alone or not.
#pragma once

#include "core/vec3.h"
#include "device/kernel.h"
#include "kernels/site_array.h"

#include <tuple>

namespace gpucoord {

struct BondEvaluator {
  using Real = double; // Of its bonds. Only a GPU has kernels for float.
  static constexpr bool reads_own_input = false;
  static constexpr bool reads_switch = false;
  static constexpr bool reads_input_records = false; // They repay their filling if they are long.
  static constexpr bool needs_direction = true;      // Two sites in one place then have no bond.
};

struct OfSeparation : BondEvaluator {
  static constexpr int input_capacity = 0;

  static GPUCOORD_INLINE int input_width() { return 0; }
};

// Its g also reads the neighbour's *input*, which is that site's vector, or else its value. It has:
//
//   int input_width()
//   void add_input_adjoints(bond, share, adjoint, of_input)   adds share * adjoint . dg/dinput
//
// With `reads_own_input`, g reads the site's too, and add_own_adjoints() does the same for that.
// With `reads_switch`, g takes the switching function as one more variable, and the share lacks it.
template <int most_inputs> struct OfInputs : BondEvaluator {
  static constexpr int input_capacity = most_inputs;

  static GPUCOORD_INLINE int parity() { return 0; }
};

// For work on pairs that is no sum by site. In place of all the above, it has this, whose arguments
// kernels/bond_loop.h explains:
//
//   void run<role>(tables, pass, rows, tally, virial)
struct WithOwnLoop : OfSeparation {
  static constexpr int capacity = 1;
};

// A shorter vector is rounding noise, as on a perfect lattice, and has no direction.
constexpr double least_length = 1e-12;

template <class V> struct Bond {
  Vec3<V> separation;         // From the site to its neighbour.
  V inverse_length;           // 1 if the two are in one place.
  decltype(V{} < V{}) exists; // In the other lanes, the share is zero.
  const V *input;
  const V *own_input;
  const double *table; // The evaluator's own, in the processor's memory.
  V switch_value;
  Vec3<V> switch_gradient;

  [[nodiscard]] GPUCOORD_INLINE Vec3<V> direction() const { return separation * inverse_length; }

  // Turns a gradient by the direction into one by the separation.
  [[nodiscard]] GPUCOORD_INLINE Vec3<V> across(const Vec3<V> &gradient) const
  {
    const Vec3<V> u = direction();
    return (gradient - u * dot(u, gradient)) * inverse_length;
  }
};

template <class V> struct Projection {
  V value;
  Vec3<V> gradient;
};

struct SiteSums {
  double count;
  double *sum;
  const double *input; // The site's own numbers.

  [[nodiscard]] GPUCOORD_INLINE double per_count() const
  {
    return count > least_weight ? 1 / count : 0;
  }
};

// `sum` arrives with the adjoints of the site's vector, if it has one.
struct SiteAdjoints {
  double value;
  double &count;
  double *sum;
  double *input; // To be added to.
};

// For an evaluator whose one sum is the site's value.
struct SumAsValue {
  static GPUCOORD_INLINE double finish(const SiteSums &site) { return site.sum[0]; }

  static GPUCOORD_INLINE void backward(const SiteSums & /*site*/, double /*value*/,
                                       const SiteAdjoints &adjoint)
  {
    adjoint.sum[0] = adjoint.value;
    adjoint.count = 0;
  }
};

constexpr int most_unrolled = 32; // A longer array would not fit in registers anyway.

// Calls use(0) to use(count - 1), in a way that keeps a short array in registers.
template <int capacity, class Use> GPUCOORD_INLINE void for_each_sum(int count, const Use &use)
{
  if constexpr (capacity <= most_unrolled) {
    GPUCOORD_UNROLL_FULLY
    for (int k = 0; k < capacity; ++k)
      if (k < count) use(k);
  } else {
    for (int k = 0; k < count; ++k) use(k);
  }
}

template <int capacity> GPUCOORD_INLINE double dot(const double *a, const double *b, int width)
{
  double sum = 0;
  for_each_sum<capacity>(width, [&](int k) GPUCOORD_LAMBDA { sum += a[k] * b[k]; });
  return sum;
}

// Scales the sums, and returns their length.
template <int capacity> GPUCOORD_INLINE double scale_vector(double *sum, int width, double factor)
{
  for_each_sum<capacity>(width, [&](int k) GPUCOORD_LAMBDA { sum[k] *= factor; });
  return std::sqrt(dot<capacity>(sum, sum, width));
}

// Undoes that, for a factor that is 1 / (count + a constant).
template <int capacity>
GPUCOORD_INLINE void scale_vector_backward(const double *vector, int width, double factor,
                                           double length, const SiteAdjoints &adjoint)
{
  const double along = length > least_length ? adjoint.value / length : 0;
  for_each_sum<capacity>(width, [&](int k) GPUCOORD_LAMBDA {
    adjoint.sum[k] = (adjoint.sum[k] + along * vector[k]) * factor;
  });
  adjoint.count = -dot<capacity>(adjoint.sum, vector, width);
}

} // namespace gpucoord
