// A few atoms by ID, for a bias that runs on the host while the atoms may not.
#pragma once

#include "core/communicator.h"
#include "device/staging.h"
#include "graph/step.h"
#include "neighbor/pick_stages.h"

#include <memory>

namespace gpucoord {

// On a backend whose tables have the atoms, and for scatter() a target.
class AtomPicker {
public:
  AtomPicker(Backend &backend, Communicator &ranks);

  // `ids` are sorted, not empty, and the same on every rank, as are the vectors here. Collective.
  void gather(int atom_count, const std::vector<std::int64_t> &ids, std::vector<Vec3d> &positions);
  void scatter(const std::vector<Vec3d> &amounts);

private:
  Backend &backend_;
  Communicator &ranks_;
  Picks picks_;
  std::vector<std::int64_t> ids_;
  int remembered_ = 0;
  Buffer<std::int64_t> id_;
  Buffer<IdMemo> memo_;
  Buffer<PickedAtom> picked_;
  Buffer<int> atom_;
  Buffer<Vec3d> amounts_;
  std::vector<PickedAtom> picked_on_host_;
};

// The same on a backend of its own. Its calls are collective, and need Communicator::guard.
class AtomsById {
public:
  AtomsById(std::unique_ptr<Backend> backend, Communicator &ranks);

  void gather(const Frame &frame, const std::vector<std::int64_t> &ids,
              std::vector<Vec3d> &positions);
  void scatter(const std::vector<Vec3d> &amounts, const AtomArray &target);

private:
  std::unique_ptr<Backend> backend_;
  Communicator &ranks_;
  Step step_;
  Staging staging_;
  AtomPicker picker_;
};

} // namespace gpucoord
