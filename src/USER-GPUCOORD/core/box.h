// Periodic geometry.
#pragma once

#include "core/vec3.h"

namespace gpucoord {

struct Box {
  Vec3d lo{};
  Vec3d edge[3]{};
  bool periodic[3]{};

  // Subtracted from all positions, so that a box far from zero loses no digits when images are
  // formed. It is a round number, and zero for ordinary boxes, so the subtraction is exact.
  [[nodiscard]] Vec3d origin() const;
  [[nodiscard]] Vec3d bounding_size() const;
  [[nodiscard]] bool same_as(const Box &other) const;

  // No place in the box is further than this from `point`.
  [[nodiscard]] double distance_bound(const Vec3d &point) const;
};

// The translations that leave the system unchanged. Both vectors are zero for an open direction.
struct Lattice {
  Vec3d vector[3]{};
  Vec3d dual[3]{};

  static Lattice of(const Box &box);

  // Both are infinite without a periodic direction. The second is from a place to its nearest
  // image.
  [[nodiscard]] double narrowest_width() const;
  [[nodiscard]] double shortest_period() const;

  // The lattice vector with the rounded coordinates of `d`.
  template <class V> [[nodiscard]] GPUCOORD_INLINE Vec3<V> nearby_vector(const Vec3<V> &d) const
  {
    return as<V>(vector[0]) * Lanes<V>::round(dot(as<V>(dual[0]), d)) +
           as<V>(vector[1]) * Lanes<V>::round(dot(as<V>(dual[1]), d)) +
           as<V>(vector[2]) * Lanes<V>::round(dot(as<V>(dual[2]), d));
  }
};

// Maps a separation to its shortest image in a box without tilt. With no lengths, it changes
// nothing.
struct OrthogonalImage {
  Vec3d length{};
  Vec3d inverse_length{};

  template <class V> GPUCOORD_INLINE Vec3<V> operator()(const Vec3<V> &d) const
  {
    const Vec3<V> turns = d * as<V>(inverse_length);
    const Vec3<V> whole{Lanes<V>::round(turns.x), Lanes<V>::round(turns.y),
                        Lanes<V>::round(turns.z)};
    return d - whole * as<V>(length);
  }
};

// Maps a separation to its shortest periodic image, at any tilt.
class NearestImage {
public:
  NearestImage() = default;

  // Images longer than `reach` need not be the shortest.
  NearestImage(const Box &box, double reach);

  [[nodiscard]] GPUCOORD_INLINE bool is_orthogonal() const { return is_orthogonal_; }
  [[nodiscard]] GPUCOORD_INLINE const OrthogonalImage &orthogonal() const { return orthogonal_; }

  template <class V> GPUCOORD_INLINE Vec3<V> operator()(Vec3<V> d) const
  {
    if (is_orthogonal_) return orthogonal_(d);
    d -= reduced_.nearby_vector(d);
    Vec3<V> best = d;
    V best_gain{};
    for (int k = 0; k < detour_count_; ++k) {
      const Vec3<V> detour = as<V>(detour_[k]);
      const V along = dot(d, detour);
      const V sign = along < V{} ? splat<V>(-1) : splat<V>(1);
      const V gain = along * sign - half_norm2_[k];
      const Vec3<V> other = d - detour * sign;
      const auto better = gain > best_gain;
      best = {better ? other.x : best.x, better ? other.y : best.y, better ? other.z : best.z};
      best_gain = better ? gain : best_gain;
    }
    return best;
  }

private:
  // After rounding in a Minkowski-reduced basis, the shortest image is at most one step away along
  // each vector: 26 candidates, in 13 opposite pairs.
  static constexpr int max_detours = 13;

  bool is_orthogonal_ = true;
  OrthogonalImage orthogonal_;
  Lattice reduced_;
  int detour_count_ = 0;
  Vec3d detour_[max_detours]{};
  double half_norm2_[max_detours]{};
};

} // namespace gpucoord
