// A bond evaluator makes an order parameter of the directions to a site's neighbours. Each bond
// adds some functions g of its separation to the site's *sums*, in proportion to its share: the
// switching function times the neighbour's weight. The sum of the shares themselves is the site's
// *count*.
//
//   static constexpr int capacity;       the most sums that it can have
//   static constexpr bool reads_input;   whether g is also a function of the neighbour's numbers
//   int width()                          its sums
//   int vector_width()                   those that finish() leaves as the site's vector
//   int parity()                         1 if g(-d) = g(d), -1 if g(-d) = -g(d), else 0
//   tied()                               its parameters, to compare it with another
//
//   void add(bond, share, sum)           adds share * g
//   Projection<V> project(bond, adjoint) adjoint . g, and its gradient by the separation
//   double finish(site)                  the site's value. It may rewrite the sums.
//   void pull_back(site, value, slope)   from the derivatives by what finish() made, to those by
//                                        what it was given
//
// The first two take scalars or SIMD vectors. Adjoints past the width are zero.
#pragma once

#include "core/vec3.h"

#include <limits>
#include <tuple>

namespace gpucoord {

// A site with less weight is absent, and one with a smaller count has no neighbour.
constexpr double least_weight = std::numeric_limits<double>::epsilon();

// A shorter vector is rounding noise, as on a perfect lattice, and has no direction.
constexpr double least_length = 1e-12;

template <class V> struct Bond {
  Vec3<V> separation; // From the site to its neighbour. Never zero.
  V inverse_length;
  const V *input;      // The neighbour's numbers.
  const double *table; // The evaluator's own, in the processor's memory.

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

// Derivatives of the bias. `sum` arrives with those by the site's vector, if it has one.
struct SiteSlopes {
  double value;
  double &count;
  double *sum;
  double *input; // To be added to.
};

constexpr int most_unrolled = 32;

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
GPUCOORD_INLINE void pull_back_vector(const double *vector, int width, double factor, double length,
                                      const SiteSlopes &slope)
{
  const double along = length > least_length ? slope.value / length : 0;
  for_each_sum<capacity>(width, [&](int k) GPUCOORD_LAMBDA {
    slope.sum[k] = (slope.sum[k] + along * vector[k]) * factor;
  });
  slope.count = -dot<capacity>(slope.sum, vector, width);
}

} // namespace gpucoord
