// What a node makes, as kernels see it: numbers on the slots of a set. The *adjoint* of a number is
// the derivative of the bias by it.
#pragma once

#include "core/portable.h"
#include "core/vec3.h"

#include <cstddef>
#include <limits>

namespace gpucoord {

// A site with less weight is absent, and one with a smaller count has no neighbour.
constexpr double least_weight = std::numeric_limits<double>::epsilon();

// One or more columns, each as long as the set.
struct Numbers {
  double *data = nullptr;    // Null if all are 1.
  double *adjoint = nullptr; // Null if they have no gradient.

  [[nodiscard]] GPUCOORD_INLINE double operator[](std::ptrdiff_t k) const
  {
    return data != nullptr ? data[k] : 1;
  }

  GPUCOORD_INLINE void add_adjoint(std::ptrdiff_t k, double amount) const
  {
    if (adjoint != nullptr) adjoint[k] += amount;
  }
};

// From three columns of this length.
GPUCOORD_INLINE Vec3d vector_at(const double *columns, std::ptrdiff_t length, int slot)
{
  return {columns[slot], columns[length + slot], columns[2 * length + slot]};
}

// What a node leaves alone is its first input's own memory, so adjoints need no copying.
struct SiteArray {
  Numbers value;
  Numbers weight;
  Numbers vector;
  int width = 0; // Of the vector.

  // Zero for a site that is absent.
  [[nodiscard]] GPUCOORD_INLINE double presence(int slot) const
  {
    return weight[slot] < least_weight ? 0 : weight[slot];
  }
};

} // namespace gpucoord
