// An array as every rank's host has it, in the order of its list of sites. See ops/exported.h.
#pragma once

#include "core/vec3.h"

#include <vector>

namespace gpucoord {

struct HostArray {
  // What it is to have beside the values and the weights.
  bool has_positions = false;
  bool has_vectors = false;

  std::vector<double> table{}; // A row for each site.
  std::size_t width = 1;
  std::vector<double> adjoint{}; // Of the values. It is the host's to fill in.

  [[nodiscard]] std::size_t size() const { return table.size() / width; }
  [[nodiscard]] double value(std::size_t site) const { return table[site * width]; }
  [[nodiscard]] double weight(std::size_t site) const { return table[site * width + 1]; }

  [[nodiscard]] Vec3d position(std::size_t site) const
  {
    const double *x = &table[site * width + 2];
    return {x[0], x[1], x[2]};
  }

  [[nodiscard]] std::vector<double> vector(std::size_t site) const
  {
    const double *row = &table[site * width];
    return {row + (has_positions ? 5 : 2), row + width};
  }
};

} // namespace gpucoord
