// The atoms of a group that may be within reach of one site.
#pragma once

#include "core/frame.h"
#include "host/kernels.h"

#include <optional>
#include <vector>

namespace gpucoord {

class Shortlist {
public:
  explicit Shortlist(const HostKernels &kernels) : kernels_(kernels) {}

  // Takes atoms with `bit` and without `unwanted_bit`. Scans all atoms unless a leash spares that.
  void update(const Frame &frame, const Vec3d &site, double reach, int bit, int unwanted_bit);

  [[nodiscard]] const std::vector<int> &atoms() const { return atoms_; }

private:
  // A scan at the start of an epoch.
  struct Scan {
    std::uint64_t epoch;
    Lattice lattice;
    Vec3d site;
    double radius;
    double extent; // No atom was further from the site.
  };

  [[nodiscard]] bool still_holds(const Frame &frame, const Vec3d &site, double reach) const;
  void find_in_block(const Frame &frame, const Vec3d &site, double radius);

  const HostKernels &kernels_;
  std::vector<int> atoms_;
  std::optional<Scan> kept_;
};

} // namespace gpucoord
