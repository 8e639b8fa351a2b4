// A real LAMMPS for the tests. Every rank runs every test, so checks must not return early on
// some ranks only.
#pragma once

#include "support/compare.h"

#include "lammps.h"

#include <gmock/gmock.h>

#include <functional>
#include <memory>

namespace lammps_test {

// From the command line: see main.cpp.
struct Options {
  std::vector<std::string> lammps;
  std::string keywords;
  std::string plugin;
  std::string data;
  double tolerance = oracle::double_tolerance;

  [[nodiscard]] bool kokkos() const;
};

Options &options();
int rank();
int rank_count();

// The same on all ranks, in a folder that is removed at the end.
std::string scratch_file(const std::string &name);
std::string write_file(const std::string &name, const std::string &text);

// A hot Lennard-Jones fluid of 256 atoms in a box of 17 angstroms, with overlapping groups A and B.
// It is the same, atom IDs included, on any number of ranks.
struct Fluid {
  std::string before_box;
  std::string region = "block 0 4 0 4 0 4"; // In lattice cells of 4.25 angstroms.
  std::string atom_style = "molecular";
  std::string after_atoms;
  std::string pair = "pair_style lj/cut 5; pair_coeff * * 0.2 2.5";
  std::array<int, 3> cells{4, 4, 4}; // That are filled. With none in z, there is one flat layer.

  [[nodiscard]] std::string script() const;
};

class Simulation {
public:
  // Without the switches, it is a plain run even where the others are under KOKKOS.
  explicit Simulation(MPI_Comm world = MPI_COMM_WORLD, bool with_switches = true);
  explicit Simulation(const Fluid &fluid) : Simulation() { run(fluid.script()); }

  // Commands are separated by semicolons. Throws LAMMPS's errors.
  void run(const std::string &commands) const;
  [[nodiscard]] std::string error_of(const std::string &commands) const;

  // Runs the commands, and counts this rank's allocations, launches and other failure points.
  [[nodiscard]] long failure_points_in(const std::string &commands) const;

  // The command line's keywords, as far as this instance can take them.
  [[nodiscard]] std::string keywords() const;

  // Adds the command line's keywords.
  void compute(const std::string &id, const std::string &definition) const;

  [[nodiscard]] double value(const std::string &formula) const;
  [[nodiscard]] std::string log() const;

  // These have all ranks' atoms, in the same order.
  [[nodiscard]] oracle::System system() const;
  [[nodiscard]] std::vector<double> gather(double *const *per_atom, int columns) const;

  // A compute's scalar and per-atom array against the oracle. The first rank has the verdict.
  [[nodiscard]] testing::AssertionResult output_agrees(const std::string &id,
                                                       const std::string &definition) const;

  [[nodiscard]] LAMMPS_NS::LAMMPS *operator->() const { return lmp_.get(); }

private:
  std::string log_file_;
  std::unique_ptr<LAMMPS_NS::LAMMPS> lmp_;
};

} // namespace lammps_test
