// Compares or blends a site's numbers with the sum of its neighbours'. The average includes the
// site itself: Lechner and Dellago, J. Chem. Phys. 129, 114707 (2008). The mean dot product is that
// of ten Wolde, Ruiz-Montero and Frenkel, Phys. Rev. Lett. 75, 2714 (1995).
#pragma once

#include "colvar/evaluators/harmonics.h"

namespace gpucoord {

struct Local {
  static constexpr int capacity = 2 * highest_degree + 1;
  static constexpr bool reads_input = true;

  int numbers; // One for a value, and more for a vector.
  bool dots;

  [[nodiscard]] GPUCOORD_INLINE int width() const { return numbers; }
  [[nodiscard]] GPUCOORD_INLINE int vector_width() const
  {
    return dots || numbers == 1 ? 0 : numbers;
  }
  static GPUCOORD_INLINE int parity() { return 0; }
  [[nodiscard]] auto tied() const { return std::tie(numbers, dots); }

  template <class V> GPUCOORD_INLINE void add(const Bond<V> &bond, V share, V *sum) const
  {
    for_each([&](int k) GPUCOORD_LAMBDA { sum[k] += share * bond.input[k]; });
  }

  template <class V>
  GPUCOORD_INLINE Projection<V> project(const Bond<V> &bond, const V *adjoint) const
  {
    V value{};
    for_each([&](int k) GPUCOORD_LAMBDA { value += adjoint[k] * bond.input[k]; });
    return {value, Vec3<V>{}};
  }

  [[nodiscard]] GPUCOORD_INLINE double finish(const SiteSums &site) const
  {
    if (dots) return dot<capacity>(site.sum, site.input, numbers) * site.per_count();
    for_each([&](int k) GPUCOORD_LAMBDA { site.sum[k] += site.input[k]; });
    const double length = scale_vector<capacity>(site.sum, numbers, 1 / (1 + site.count));
    return numbers == 1 ? site.sum[0] : length;
  }

  GPUCOORD_INLINE void pull_back(const SiteSums &site, double value, const SiteSlopes &slope) const
  {
    if (dots) {
      const double factor = slope.value * site.per_count();
      for_each([&](int k) GPUCOORD_LAMBDA {
        slope.sum[k] = factor * site.input[k];
        slope.input[k] += factor * site.sum[k];
      });
      slope.count = -factor * value;
      return;
    }
    if (numbers == 1) slope.sum[0] = slope.value;
    pull_back_vector<capacity>(site.sum, numbers, 1 / (1 + site.count), numbers == 1 ? 0 : value,
                               slope);
    for_each([&](int k) GPUCOORD_LAMBDA { slope.input[k] += slope.sum[k]; });
  }

private:
  template <class Use> GPUCOORD_INLINE void for_each(const Use &use) const
  {
    for_each_sum<capacity>(numbers, use);
  }
};

} // namespace gpucoord
