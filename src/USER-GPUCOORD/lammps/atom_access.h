// LAMMPS's atoms, box and bins as a Frame, on the host or where KOKKOS keeps them on the GPU.
#pragma once

#include "core/frame.h"

#include "lammps.h"

namespace gpucoord {

// Pointers are fetched anew on each call, since LAMMPS reallocates at will.
class AtomAccess {
public:
  AtomAccess(LAMMPS_NS::LAMMPS *lmp, bool on_device) : lmp_(lmp), on_device_(on_device) {}

  // Whether this run has KOKKOS with its atoms on a GPU, and whether CUDA drives that.
  static bool atoms_are_on_gpu(const LAMMPS_NS::LAMMPS *lmp);
  static bool atoms_are_on_cuda(const LAMMPS_NS::LAMMPS *lmp);

  // Whether so many ranks of a machine must share its GPUs, and LAMMPS brings their atoms to the
  // host on each step in any case.
  static bool share_gpus_through_host(const LAMMPS_NS::LAMMPS *lmp, int ranks_in_node);

  // Returns once that GPU has done all that it was given.
  static void wait_for_device(const LAMMPS_NS::LAMMPS *lmp);

  // For code of LAMMPS's that reads the host's arrays without asking KOKKOS.
  static void bring_all_to_host(LAMMPS_NS::LAMMPS *lmp);
  static void bring_forces_to_host(LAMMPS_NS::LAMMPS *lmp);

  // The group is that of atom_modify first. This goes through the host.
  static void clear_forces_outside_first_group(LAMMPS_NS::LAMMPS *lmp);

  [[nodiscard]] bool on_device() const { return on_device_; }

  // At the start of each run.
  void init() const;

  [[nodiscard]] Box box() const;
  [[nodiscard]] Frame frame(Needs needs) const;
  void sync(Needs needs) const; // What frame() does first.

  // Calls change(forces).
  template <class Change> void change_forces(const Change &change) const
  {
    change(forces());
    forces_changed();
  }

private:
  [[nodiscard]] AtomArray forces() const;
  void forces_changed() const;

  LAMMPS_NS::LAMMPS *lmp_;
  bool on_device_;
};

} // namespace gpucoord
