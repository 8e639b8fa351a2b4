// The overlap of a site's neighbours with reference environments, each neighbour a Gaussian, and
// the soft maximum over those. Piaggi and Parrinello, J. Chem. Phys. 150, 244119 (2019).
#pragma once

#include "colvar/evaluators/bond.h"

namespace gpucoord {

// Its table has, for each reference: the number of its points, what each counts for, and the
// points.
struct Environment {
  static constexpr int capacity = 64;
  static constexpr bool reads_input = false;

  int references;
  double sharpness; // 1 / (4 sigma^2)
  double lambda;
  bool centrosymmetric;

  [[nodiscard]] GPUCOORD_INLINE int width() const { return references; }
  static GPUCOORD_INLINE int vector_width() { return 0; }
  [[nodiscard]] GPUCOORD_INLINE int parity() const { return centrosymmetric ? 1 : 0; }
  [[nodiscard]] auto tied() const { return std::tie(references, sharpness, lambda); }

  template <class V> GPUCOORD_INLINE void add(const Bond<V> &bond, V share, V *sum) const
  {
    const double *table = bond.table;
    for (int k = 0; k < references; ++k) sum[k] += share * overlap(bond.separation, table).value;
  }

  template <class V>
  GPUCOORD_INLINE Projection<V> project(const Bond<V> &bond, const V *adjoint) const
  {
    const double *table = bond.table;
    Projection<V> total{};
    for (int k = 0; k < references; ++k) {
      const Projection<V> one = overlap(bond.separation, table);
      total.value += one.value * adjoint[k];
      total.gradient += one.gradient * adjoint[k];
    }
    return total;
  }

  [[nodiscard]] GPUCOORD_INLINE double finish(const SiteSums &site) const
  {
    if (references == 1) return site.sum[0];
    double peak = site.sum[0];
    for (int k = 1; k < references; ++k) peak = greater(peak, site.sum[k]);
    double total = 0;
    for (int k = 0; k < references; ++k) total += std::exp(lambda * (site.sum[k] - peak));
    return peak + std::log(total) / lambda;
  }

  GPUCOORD_INLINE void pull_back(const SiteSums &site, double value, const SiteSlopes &slope) const
  {
    for (int k = 0; k < references; ++k)
      slope.sum[k] = slope.value * std::exp(lambda * (site.sum[k] - value));
    slope.count = 0;
  }

private:
  // With the reference at `table`, which moves on to the next.
  template <class V>
  GPUCOORD_INLINE Projection<V> overlap(const Vec3<V> &separation, const double *&table) const
  {
    const auto points = static_cast<int>(table[0]);
    const double worth = table[1];
    table += 2;
    Projection<V> sum{};
    for (int k = 0; k < points; ++k, table += 3) {
      const Vec3<V> miss = separation - as<V>(Vec3d{table[0], table[1], table[2]});
      const V gaussian = Lanes<V>::inline_decay(norm2(miss) * sharpness);
      sum.value += gaussian;
      sum.gradient += miss * gaussian;
    }
    return {sum.value * worth, sum.gradient * splat<V>(-2 * sharpness * worth)};
  }
};

} // namespace gpucoord
