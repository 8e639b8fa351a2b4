// LAMMPS's atoms, box and bins as a Frame, on the host or where KOKKOS keeps them on the GPU.
#pragma once

#include "core/frame.h"

#include "lammps.h"

namespace gpucoord {

// Where KOKKOS keeps the atoms. All is false in a run without it.
struct KokkosDevice {
  bool is_gpu = false;
  bool is_cuda = false;
  bool mpi_reaches_it = false; // Otherwise the atoms pass through the host on several ranks.
  int gpus_in_node = 0;
};

KokkosDevice kokkos_device(const LAMMPS_NS::LAMMPS *lmp);

// Pointers are fetched anew on each call, since LAMMPS reallocates at will.
class AtomAccess {
public:
  AtomAccess(LAMMPS_NS::LAMMPS *lmp, bool on_device) : lmp_(lmp), on_device_(on_device) {}

  // In a KOKKOS run of a plugin that was built without Kokkos. LAMMPS then brings all atoms to the
  // host for each of our hooks, as for any plain style.
  static bool is_synced_by_lammps(const LAMMPS_NS::LAMMPS *lmp);

  // Returns once KOKKOS's GPU has done all that it was given.
  static void wait_for_device(const LAMMPS_NS::LAMMPS *lmp);

  // For code of LAMMPS's that reads the host's arrays without asking KOKKOS.
  static void bring_all_to_host(LAMMPS_NS::LAMMPS *lmp);
  static void bring_forces_to_host(LAMMPS_NS::LAMMPS *lmp);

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

  [[nodiscard]] AtomArray forces() const; // To be read.

private:
  void forces_changed() const;

  LAMMPS_NS::LAMMPS *lmp_;
  bool on_device_;
};

} // namespace gpucoord
