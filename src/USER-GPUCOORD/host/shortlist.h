// The atoms that matter to a variable with a lone site: the site's own, and the other side's
// nearby.
#pragma once

#include "core/communicator.h"
#include "core/frame.h"
#include "core/settings.h"
#include "host/kernels.h"

#include <optional>
#include <vector>

namespace gpucoord {

class Shortlist {
public:
  Shortlist(const CoordinationSettings &settings, Communicator &ranks, const HostKernels &kernels);

  // Collective. False if this rank must use all its atoms, which gives the same sum.
  bool update(const Frame &frame);

  [[nodiscard]] const std::vector<int> &atoms() const { return atoms_; }

private:
  // The last scan, while a leash keeps the atoms near to where it saw them.
  struct Scan {
    std::uint64_t epoch;
    Lattice lattice;
    Vec3d site;
    double radius;
    double extent; // No atom was further from the site.
  };

  void find_lone_side(const Atoms &atoms);
  std::optional<Vec3d> find_site(const Frame &frame);
  [[nodiscard]] bool still_holds(const Frame &frame, const Vec3d &site) const;
  bool scan(const Frame &frame, const Vec3d &site);

  GroupPair groups_;
  double reach_;
  bool is_sum_;
  Communicator &ranks_;
  const HostKernels &kernels_;
  bool sides_known_ = false;
  int lone_side_ = -1;     // Negative if neither is.
  std::vector<int> atoms_; // The lone side's come first.
  std::size_t lone_count_ = 0;
  std::vector<int> near_;
  std::optional<Scan> kept_;
};

} // namespace gpucoord
