// What the engines ask of a pair kernel: for each row site, a sum over column sites.
#pragma once

#include "core/box.h"
#include "core/pair_term.h"
#include "core/tally.h"

#include <cstdint>
#include <type_traits>

namespace gpucoord {

// An atom, a centre or a fixed point. Weighted passes scale a pair by the sum of its two weights.
struct alignas(32) Site {
  Vec3d position;
  double weight;
};

// A site for mixed precision, on a grid that wraps at 2^32. Listed pairs are far closer than that,
// so their differences are exact however large the box.
struct alignas(16) GridSite {
  Vec3<std::uint32_t> position;
  float weight;
};

GPUCOORD_INLINE Vec3<std::uint32_t> to_grid(const Vec3d &position, double steps_per_length)
{
  const Vec3d steps = position * steps_per_length;
  return {static_cast<std::uint32_t>(std::llrint(steps.x)),
          static_cast<std::uint32_t>(std::llrint(steps.y)),
          static_cast<std::uint32_t>(std::llrint(steps.z))};
}

// Two sites with the same label don't pair: they are one atom, or share an excluded molecule.
// Different labels are at least 0.25 apart.
using Label = double;

struct Sites {
  int count = 0;
  const Site *site = nullptr;
  const GridSite *grid_site = nullptr;
  const Label *label = nullptr;
};

enum class Pass : std::uint8_t {
  counts,   // Each row's coordination.
  gradient, // Each row's gradient.
  weighted, // The same with weights.
  virial    // The same with weights, and the virial.
};

GPUCOORD_INLINE constexpr int output_width(Pass pass) { return pass == Pass::counts ? 1 : 3; }
GPUCOORD_INLINE constexpr bool has_weights(Pass pass) { return pass >= Pass::weighted; }

template <class Use> GPUCOORD_HOST_INLINE void with_pass(Pass pass, Use &&use)
{
  switch (pass) {
    case Pass::counts: use(std::integral_constant<Pass, Pass::counts>{}); break;
    case Pass::gradient: use(std::integral_constant<Pass, Pass::gradient>{}); break;
    case Pass::weighted: use(std::integral_constant<Pass, Pass::weighted>{}); break;
    case Pass::virial: use(std::integral_constant<Pass, Pass::virial>{}); break;
  }
}

// The unweighted sum over the visited pairs, then their virial.
using Totals = Tally<1 + virial_size>;

GPUCOORD_INLINE void apply_scales(const Scales &scales, double *totals)
{
  totals[0] *= scales.value;
  for (int k = 0; k < virial_size; ++k) totals[1 + k] *= scales.virial[k];
}

// A centre's four sums are its atoms' weights, and then their weighted positions.
GPUCOORD_INLINE void add_to_centre(double *sums, double weight, const Vec3d &position)
{
  sums[0] += weight;
  for (int axis = 0; axis < 3; ++axis) sums[1 + axis] += weight * position[axis];
}

GPUCOORD_INLINE Vec3d centre_of(const double *sums)
{
  return Vec3d{sums[1], sums[2], sums[3]} * (1 / sums[0]);
}

// Every row against every column, under the nearest-image rule.
struct PointsSweep {
  Pass pass;
  Switch function;
  NearestImage nearest;
  Sites rows;
  Sites columns;
  double *row_output;    // output_width(pass) numbers a site, or null.
  double *column_output; // The same.
  Site lone_column{};    // Stands in if columns.site is null, which saves a copy to the device.
  const double *centre_sums = nullptr; // Place the lone column if the host has yet to see them.

  [[nodiscard]] GPUCOORD_INLINE Site column(int k) const
  {
    if (columns.site != nullptr) return columns.site[k];
    return centre_sums != nullptr ? Site{centre_of(centre_sums), lone_column.weight} : lone_column;
  }
};

} // namespace gpucoord
