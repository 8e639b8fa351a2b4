#include "core/box.h"

#include <algorithm>
#include <limits>

namespace gpucoord {
namespace {

// The dual of a vector is its part normal to the others, scaled to a product of one.
void find_duals(Lattice &lattice)
{
  const auto without = [](const Vec3d &a, const Vec3d &b) {
    return norm2(b) > 0 ? a - b * (dot(a, b) / norm2(b)) : a;
  };
  for (int k = 0; k < 3; ++k) {
    const Vec3d first = lattice.vector[(k + 1) % 3];
    const Vec3d second = without(lattice.vector[(k + 2) % 3], first);
    const Vec3d normal = without(without(lattice.vector[k], first), second);
    lattice.dual[k] = norm2(normal) > 0 ? normal * (1 / norm2(normal)) : Vec3d{};
  }
}

// Replaces `a` by a shorter a + i b + j c. A basis where none can be shortened is
// Minkowski-reduced.
bool shorten(Vec3d &a, const Vec3d &b, const Vec3d &c)
{
  const auto multiple = [&](const Vec3d &v) {
    return norm2(v) > 0 ? v * std::rint(dot(a, v) / norm2(v)) : v;
  };
  // Without the tolerance, rounding could swap two vectors of equal length for ever.
  const double to_beat = norm2(a) * (1 - 1e-13);
  for (const Vec3d &shorter :
       {a - multiple(b), a - multiple(c), a + b + c, a + b - c, a - b + c, a - b - c}) {
    if (norm2(shorter) < to_beat) {
      a = shorter;
      return true;
    }
  }
  return false;
}

Lattice reduce(Lattice lattice)
{
  Vec3d *v = lattice.vector;
  bool changed = true;
  while (changed)
    changed = shorten(v[2], v[0], v[1]) || shorten(v[1], v[2], v[0]) || shorten(v[0], v[1], v[2]);
  find_duals(lattice);
  return lattice;
}

} // namespace

Vec3d Box::origin() const
{
  constexpr double step = 4096;
  const Vec3d middle = lo + (edge[0] + edge[1] + edge[2]) * 0.5;
  const auto rounded = [&](int axis) {
    const bool far = std::abs(middle[axis]) > 2 * edge[axis][axis];
    return far ? step * std::trunc(middle[axis] / step) : 0.0;
  };
  return {rounded(0), rounded(1), rounded(2)};
}

Vec3d Box::bounding_size() const
{
  Vec3d size{};
  for (const Vec3d &e : edge) size += {std::abs(e.x), std::abs(e.y), std::abs(e.z)};
  return size;
}

bool Box::same_as(const Box &other) const
{
  bool same = norm2(lo - other.lo) == 0;
  for (int k = 0; k < 3; ++k)
    same = same && norm2(edge[k] - other.edge[k]) == 0 && periodic[k] == other.periodic[k];
  return same;
}

double Box::distance_bound(const Vec3d &point) const
{
  return norm(lo - point) + norm(edge[0]) + norm(edge[1]) + norm(edge[2]);
}

Lattice Lattice::of(const Box &box)
{
  Lattice lattice;
  for (int k = 0; k < 3; ++k)
    if (box.periodic[k]) lattice.vector[k] = box.edge[k];
  find_duals(lattice);
  return lattice;
}

double Lattice::narrowest_width() const
{
  const double densest = std::max({norm2(dual[0]), norm2(dual[1]), norm2(dual[2])});
  return densest > 0 ? 1 / std::sqrt(densest) : std::numeric_limits<double>::infinity();
}

double Lattice::shortest_period() const
{
  double shortest = std::numeric_limits<double>::infinity();
  for (const Vec3d &period : reduce(*this).vector)
    if (norm2(period) > 0) shortest = std::min(shortest, norm(period));
  return shortest;
}

NearestImage::NearestImage(const Box &box, double reach)
{
  const Lattice lattice = Lattice::of(box);
  const Vec3d *v = lattice.vector;
  is_orthogonal_ = v[1].x == 0 && v[2].x == 0 && v[2].y == 0;
  if (is_orthogonal_) {
    orthogonal_.length = {v[0].x, v[1].y, v[2].z};
    orthogonal_.inverse_length = {lattice.dual[0].x, lattice.dual[1].y, lattice.dual[2].z};
    return;
  }

  reduced_ = reduce(lattice);
  if (2 * reach < reduced_.narrowest_width()) return;
  v = reduced_.vector;
  for (int code = 27 - max_detours; code < 27; ++code) {
    const int steps[3] = {code % 3 - 1, code / 3 % 3 - 1, code / 9 - 1};
    const Vec3d detour = v[0] * steps[0] + v[1] * steps[1] + v[2] * steps[2];
    const double farthest =
        std::abs(dot(v[0], detour)) + std::abs(dot(v[1], detour)) + std::abs(dot(v[2], detour));
    if (farthest <= norm2(detour)) continue; // It can shorten no separation in the cell.
    detour_[detour_count_] = detour;
    half_norm2_[detour_count_++] = norm2(detour) / 2;
  }
}

} // namespace gpucoord
