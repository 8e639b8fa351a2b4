// The atoms of a bias that runs on the host. Under KOKKOS, only those that it asks for leave the
// GPU.
#pragma once

#include "graph/step.h"
#include "lammps/atom_access.h"
#include "lammps/placement.h"
#include "neighbor/atom_picker.h"

namespace gpucoord {

// IDs are sorted and not empty. They and the forces to add are the same on all ranks.
class BiasAtoms {
public:
  using Ids = std::vector<std::int64_t>;

  // Collective, and needs Communicator::guard, as do the two that read.
  BiasAtoms(LAMMPS_NS::LAMMPS *lmp, bool prefer_device, MpiCommunicator &ranks);

  // As those of AtomPicker, on one rank.
  void send_ahead(bool unwraps);
  void forget() { picker_.forget(); }

  void positions(const Ids &ids, bool unwraps, Readers readers, std::vector<Vec3d> &found);
  void forces(const Ids &ids, std::vector<Vec3d> &found); // For the first rank.

  // Collective, with a guard of their own. The first is for the atoms of the last reading.
  void add_forces(const std::vector<Vec3d> &amounts);
  void scale_all_forces(double factor);

private:
  BiasAtoms(LAMMPS_NS::LAMMPS *lmp, Placement placement, MpiCommunicator &ranks);
  void see_atoms(bool with_images);
  template <class Change> void change_forces(const Change &change);

  AtomAccess access_;
  Communicator &ranks_;
  std::unique_ptr<Backend> backend_;
  Step step_;
  AtomPicker picker_;
};

} // namespace gpucoord
