#pragma once

#include "core/portable.h"

namespace gpucoord {

template <class T> struct Vec3 {
  T x, y, z;

  GPUCOORD_INLINE T operator[](int axis) const { return axis == 0 ? x : axis == 1 ? y : z; }
  GPUCOORD_INLINE Vec3 operator+(const Vec3 &b) const { return {x + b.x, y + b.y, z + b.z}; }
  GPUCOORD_INLINE Vec3 operator-(const Vec3 &b) const { return {x - b.x, y - b.y, z - b.z}; }
  GPUCOORD_INLINE Vec3 operator*(const Vec3 &b) const { return {x * b.x, y * b.y, z * b.z}; }
  GPUCOORD_INLINE Vec3 operator*(T b) const { return {x * b, y * b, z * b}; }
  GPUCOORD_INLINE void operator+=(const Vec3 &b) { *this = *this + b; }
  GPUCOORD_INLINE void operator-=(const Vec3 &b) { *this = *this - b; }
};

using Vec3d = Vec3<double>;
using Vec3f = Vec3<float>;

template <class T> GPUCOORD_INLINE T dot(const Vec3<T> &a, const Vec3<T> &b)
{
  return a.x * b.x + a.y * b.y + a.z * b.z;
}

template <class T> GPUCOORD_INLINE T norm2(const Vec3<T> &a) { return dot(a, a); }

GPUCOORD_INLINE double norm(const Vec3d &a) { return std::sqrt(norm2(a)); }

// From a gradient by the direction of `a` to that by `a` itself.
GPUCOORD_INLINE Vec3d by_unscaled(const Vec3d &a, const Vec3d &by_direction)
{
  return (by_direction - a * (dot(a, by_direction) / norm2(a))) * (1 / norm(a));
}

template <class T> GPUCOORD_INLINE Vec3<T> cross(const Vec3<T> &a, const Vec3<T> &b)
{
  return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

// The rows of the inverse of the matrix with these columns.
inline void invert(const Vec3d (&column)[3], Vec3d (&row)[3])
{
  const double determinant = dot(column[0], cross(column[1], column[2]));
  for (int k = 0; k < 3; ++k)
    row[k] = cross(column[(k + 1) % 3], column[(k + 2) % 3]) * (1 / determinant);
}

// Converts the components, or repeats them in every lane.
template <class V, class T> GPUCOORD_INLINE Vec3<V> as(const Vec3<T> &a)
{
  return {splat<V>(a.x), splat<V>(a.y), splat<V>(a.z)};
}

GPUCOORD_INLINE Vec3d unit_vector(int axis)
{
  return {axis == 0 ? 1.0 : 0.0, axis == 1 ? 1.0 : 0.0, axis == 2 ? 1.0 : 0.0};
}

GPUCOORD_INLINE bool is_finite(const Vec3d &a) { return std::isfinite(a.x + a.y + a.z); }

} // namespace gpucoord
