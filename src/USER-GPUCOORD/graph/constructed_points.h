// An engine's points that atoms define. Their atoms come to the host of every rank on each force
// call, and so do their gradients.
#pragma once

#include "neighbor/atom_picker.h"
#include "neighbor/construction_pass.h"
#include "neighbor/neighborhood.h"

#include <deque>

namespace gpucoord {

class ConstructedPoints {
public:
  // Once the neighbourhood has all its sides.
  ConstructedPoints(Backend &backend, Communicator &ranks, Neighborhood &neighborhood);

  [[nodiscard]] bool exist() const { return !constructions_.empty(); }
  // From the atoms in the backend's tables. Collective.
  void place(const Frame &frame);
  // Hands the gradients of those points that are constructed to their atoms, in the tables' target.
  // The first rank's virial gets what that adds.
  void spread(const std::vector<PointGradient> &points, Virial &virial);

private:
  struct OfOneConstruction {
    std::vector<int> parts;
    ConstructionPass pass;
    AtomPicker atoms;
  };

  Communicator &ranks_;
  Neighborhood &neighborhood_;
  std::deque<OfOneConstruction> constructions_;
  std::vector<Vec3d> positions_;
};

} // namespace gpucoord
