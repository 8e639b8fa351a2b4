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

// The points of the distance that a pair reaches, and its Gaussian at the first.
template <class V> struct RadialGaussian {
  V first, last;
  V offset; // Of the first point from the pair's distance.
  V height;
  V factor; // From that point to the next.

  [[nodiscard]] GPUCOORD_INLINE RadialGaussian<double> in_lane(int lane) const
  {
    using L = Lanes<V>;
    return {L::get(first, lane), L::get(last, lane), L::get(offset, lane), L::get(height, lane),
            L::get(factor, lane)};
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
};

// Spreads pairs over a histogram's bins.
class PairSmearing {
public:
  explicit PairSmearing(const PairHistogram &of)
      : histogram(of), sharpness_(1 / (of.distance.sigma * of.distance.sigma)),
        bend_(std::exp(-of.distance.spacing * of.distance.spacing * sharpness_))
  {
  }

  // The point at no distance has no volume, and gets none.
  template <class V> [[nodiscard]] GPUCOORD_INLINE RadialGaussian<V> round(V r) const
  {
    const HistogramAxis &axis = histogram.distance;
    const V place = r / axis.spacing;
    const V nearest = Lanes<V>::round(place);
    const V below = nearest > place ? nearest - 1 : nearest;
    const V end = splat<V>(axis.points - 1);
    V first = greater(below - static_cast<double>(axis.reach), splat<V>(1));
    if (histogram.keeps_last_point) first = lesser(first, end);
    const V offset = first * axis.spacing - r;
    return {first, lesser(below + static_cast<double>(axis.reach), end), offset,
            Lanes<V>::inline_decay(offset * offset * (sharpness_ / 2)),
            Lanes<V>::inline_decay((offset + axis.spacing / 2) * (axis.spacing * sharpness_))};
  }

  // Calls use(bin, amount, its relative slope by r, the same by the cosine c). Each Gaussian has a
  // height of 1.
  template <class Use>
  GPUCOORD_INLINE void for_each_bin(const RadialGaussian<double> &radial, double c,
                                    const Use &use) const
  {
    if (!histogram.has_cosines()) return along_distance(radial, 1, 0, 1, 0, use);
    const HistogramAxis &cosine = histogram.cosine;
    const double sign = cosine.first == 0 && c < 0 ? -1 : 1;
    const int middle = cosine.point_below(lesser(greater(sign * c, -1.0), 1.0));
    const int end = cosine.points - 1;
    for (int point = middle - cosine.reach; point <= middle + cosine.reach; ++point) {
      // What would fall beyond the ends is mirrored, so the ends themselves count twice.
      const int column = point < 0 ? -point : point > end ? 2 * end - point : point;
      const double u = (cosine.first + point * cosine.spacing - sign * c) / cosine.sigma;
      along_distance(radial, cosine.points, column,
                     (point == 0 || point == end ? 2 : 1) * std::exp(-u * u / 2),
                     sign * u / cosine.sigma, use);
    }
  }

  // Of the sum of a pair's Gaussian, with a weight for each bin, in a histogram without cosines.
  // The lanes go in step, and an idle one reads the first weight, which must be zero.
  template <class V>
  [[nodiscard]] GPUCOORD_INLINE V slope_by_distance(const RadialGaussian<V> &radial,
                                                    const double *weight) const
  {
    using L = Lanes<V>;
    const int end = histogram.distance.points - 1;
    const int width = lesser(2 * lesser(histogram.distance.reach, end) + 1, end);
    int first[L::width];
    int last[L::width];
    GPUCOORD_UNROLL
    for (int lane = 0; lane < L::width; ++lane) {
      first[lane] = static_cast<int>(L::get(radial.first, lane));
      last[lane] = static_cast<int>(L::get(radial.last, lane));
    }
    V amount = radial.height;
    V factor = radial.factor;
    V offset = radial.offset;
    V sum{};
    for (int k = 0; k < width; ++k) {
      const V of_bin = L::of([&](int lane) GPUCOORD_LAMBDA {
        return weight[first[lane] + k <= last[lane] ? first[lane] + k : 0];
      });
      sum += amount * offset * of_bin;
      amount *= factor;
      factor *= bend_;
      offset += histogram.distance.spacing;
    }
    return sum * sharpness_;
  }

  PairHistogram histogram;

private:
  template <class Use>
  GPUCOORD_INLINE void along_distance(const RadialGaussian<double> &radial, int columns, int column,
                                      double scale, double by_cosine, const Use &use) const
  {
    double amount = radial.height * scale;
    double factor = radial.factor;
    double by_distance = radial.offset * sharpness_;
    const double bend = bend_;
    const double growth = histogram.distance.spacing * sharpness_;
    const auto last = static_cast<int>(radial.last);
    for (auto k = static_cast<int>(radial.first); k <= last; ++k) {
      use(k * columns + column, amount, by_distance, by_cosine);
      amount *= factor;
      factor *= bend;
      by_distance += growth;
    }
  }

  double sharpness_;
  double bend_; // From one point to the next, a Gaussian changes by a factor that itself changes by
                // this.
};

} // namespace gpucoord
