// A smooth histogram of the distances of pairs, and perhaps of the cosines between their axes.
#pragma once

#include "core/portable.h"

#include <cmath>
#include <tuple>

namespace gpucoord {

// A pair adds a Gaussian at the points round the last one below it.
struct HistogramAxis {
  int points = 1;
  double first = 0;
  double spacing = 1;
  double sigma = 0;
  int reach = 0; // In points, each way.

  // From `first` to `last`, for Gaussians that end after so many sigmas.
  static HistogramAxis between(double first, double last, int points, double sigma, double sigmas)
  {
    const double spacing = (last - first) / (points - 1);
    const double reach = lesser(std::floor(sigmas * sigma / spacing), 1e9);
    return {points, first, spacing, sigma, static_cast<int>(reach)};
  }

  [[nodiscard]] auto tied() const { return std::tuple(points, first, spacing, sigma, reach); }

  [[nodiscard]] GPUCOORD_INLINE int point_below(double x) const
  {
    return static_cast<int>(std::floor((x - first) / spacing));
  }

  // In the trapezoid rule.
  [[nodiscard]] GPUCOORD_INLINE double weight(int point) const
  {
    return points == 1 ? 1 : point == 0 || point == points - 1 ? spacing / 2 : spacing;
  }
};

struct PairHistogram {
  HistogramAxis distance;
  double cutoff = 0;
  bool keeps_last_point = true; // Even for pairs whose Gaussians don't reach it.
  // It has one point for sites without axes. If it starts at zero, the cosine's sign is ignored.
  HistogramAxis cosine{};

  [[nodiscard]] auto tied() const
  {
    return std::tuple(distance.tied(), cutoff, keeps_last_point, cosine.tied());
  }

  [[nodiscard]] GPUCOORD_INLINE bool has_cosines() const { return cosine.points > 1; }
  [[nodiscard]] GPUCOORD_INLINE int bins() const { return distance.points * cosine.points; }

  // From one point to the next, a Gaussian changes by a factor that itself changes by this.
  [[nodiscard]] double bend() const
  {
    return std::exp(-distance.spacing * distance.spacing / (distance.sigma * distance.sigma));
  }

  // Calls use(bin, amount, its relative slope by r, the same by c) for each Gaussian of height 1.
  // The point at no distance has no volume, and gets none.
  template <class Use>
  GPUCOORD_INLINE void for_each_bin(double r, double c, double bend, const Use &use) const
  {
    const int below = distance.point_below(r);
    const int last = lesser(below + distance.reach, distance.points - 1);
    int first = greater(below - distance.reach, 1);
    if (keeps_last_point) first = lesser(first, distance.points - 1);
    const double sign = cosine.first == 0 && c < 0 ? -1 : 1;
    const int middle = has_cosines() ? cosine.point_below(lesser(greater(sign * c, -1.0), 1.0)) : 0;
    const double sharpness = 1 / (distance.sigma * distance.sigma);

    const double off = first * distance.spacing - r;
    const double start = std::exp(-off * off * sharpness / 2);
    const double first_factor =
        std::exp(-(off + distance.spacing / 2) * distance.spacing * sharpness);

    for (int point = middle - cosine.reach; point <= middle + cosine.reach; ++point) {
      double amount = start;
      double by_cosine = 0;
      // What would fall beyond the ends is mirrored, so the ends themselves count twice.
      const int end = cosine.points - 1;
      const int column = point < 0 ? -point : point > end ? 2 * end - point : point;
      if (has_cosines()) {
        const double u = (cosine.first + point * cosine.spacing - sign * c) / cosine.sigma;
        amount *= (point == 0 || point == end ? 2 : 1) * std::exp(-u * u / 2);
        by_cosine = sign * u / cosine.sigma;
      }
      double factor = first_factor;
      for (int k = first; k <= last; ++k, amount *= factor, factor *= bend)
        use(k * cosine.points + column, amount, (k * distance.spacing - r) * sharpness, by_cosine);
    }
  }
};

} // namespace gpucoord
