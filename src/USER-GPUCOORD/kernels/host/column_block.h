// Some of a task's columns, copied so that a row can meet them across the lanes.
#pragma once

#include "device/host/simd.h"
#include "kernels/points.h"

namespace gpucoord {
namespace { // Each instruction set needs its own copy.

class ColumnBlock {
public:
  static constexpr int capacity = 512; // With their reactions, they stay in the first cache.

  ColumnBlock(const PointTables &tables, const PointSum &pairs)
      : tables_(tables), pairs_(pairs), by_molecule_(tables.set[pairs.columns].by_molecule)
  {
  }

  [[nodiscard]] int count() const { return count_; }
  [[nodiscard]] int body(int k) const { return body_[k]; }

  void clear() { count_ = 0; }

  void add(int body)
  {
    const Vec3d position = tables_.bodies.position(body);
    for (int axis = 0; axis < 3; ++axis) position_[axis][count_] = position[axis];
    key_[count_] = tables_.bodies.key(body, by_molecule_);
    body_[count_++] = body;
  }

  // The lanes past the end must hold numbers.
  void seal(bool with_reactions)
  {
    for (int k = count_; k < capacity && k % double_lanes != 0; ++k)
      position_[0][k] = position_[1][k] = position_[2][k] = key_[k] = 0;
    for (int v = 0; with_reactions && v < ceil_div(count_, double_lanes); ++v)
      reaction_[v] = Vec3<Doubles>{};
  }

  // Calls use(k, separations, counted) for the vectors of columns from `first` on that have a pair
  // in reach, with k the first of each. False if there are none.
  template <class Use>
  __attribute__((always_inline)) bool meet(const Site &row, int first, const Use &use) const
  {
    using L = Lanes<Doubles>;
    const NearestImage &nearest = tables_.nearest;
    const Doubles cutoff2 = splat<Doubles>(loose_square(pairs_.cutoff));
    const bool periodic = pairs_.periodic;
    const int count = count_;
    bool met = false;
    for (int k = first / double_lanes * double_lanes; k < count; k += double_lanes) {
      Vec3<Doubles> d = as<Doubles>(row.position) - Vec3<Doubles>{L::load(&position_[0][k]),
                                                                  L::load(&position_[1][k]),
                                                                  L::load(&position_[2][k])};
      if (periodic) d = nearest(d);
      if (L::below(norm2(d), cutoff2) == 0) continue;
      met = true;
      const Integers index = L::indices() + k;
      use(k, d, L::load(&key_[k]) != row.key && index >= first && index < count);
    }
    return met;
  }

  // The columns' gradients, which are opposite to the rows'.
  void react(int k, const Vec3<Doubles> &gradient) { reaction_[k / double_lanes] -= gradient; }

  [[nodiscard]] Vec3d reaction(int k) const
  {
    const Vec3<Doubles> &lanes = reaction_[k / double_lanes];
    return {lanes.x[k % double_lanes], lanes.y[k % double_lanes], lanes.z[k % double_lanes]};
  }

private:
  const PointTables &tables_;
  const PointSum &pairs_;
  bool by_molecule_;

  int count_ = 0;
  int body_[capacity];
  alignas(64) double position_[3][capacity];
  alignas(64) ExclusionKey key_[capacity];
  Vec3<Doubles> reaction_[capacity / double_lanes];
};

GPUCOORD_INLINE Vec3d sum_of_lanes(const Vec3<Doubles> &a)
{
  return {Lanes<Doubles>::sum(a.x), Lanes<Doubles>::sum(a.y), Lanes<Doubles>::sum(a.z)};
}

GPUCOORD_INLINE bool is_zero(const Vec3d &a) { return a.x == 0 && a.y == 0 && a.z == 0; }

} // namespace
} // namespace gpucoord
