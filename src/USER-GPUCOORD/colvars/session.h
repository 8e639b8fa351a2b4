// One Colvars module, on the first rank. Its errors are Failures.
#pragma once

#include "colvars/settings.h"
#include "colvars/virial.h"
#include "graph/spot_check.h"
#include "lammps/errors.h"

namespace gpucoord {

class ColvarsProxy;

class ColvarsSession {
public:
  using Table = std::vector<double>;      // Three numbers for each of atom_ids().
  using Gather = std::function<Sample()>; // For the check of what is taken over.

  // The settings must outlive it. `replicas` may be null.
  ColvarsSession(LAMMPS_NS::LAMMPS *lmp, std::string who, WarnOnce &warn, ColvarsSettings &settings,
                 MPI_Comm replicas);
  ~ColvarsSession();

  // Reads whatever configuration is waiting.
  void configure(const Gather &gather);
  void run_script(const std::vector<std::string> &words, const Gather &gather);

  // A row for each variable, and as many columns as the longest has numbers.
  [[nodiscard]] std::array<int, 2> array_shape() const;
  [[nodiscard]] double array_entry(int row, int column) const;

  [[nodiscard]] std::vector<std::shared_ptr<ComponentPort>> ports() const;
  [[nodiscard]] std::vector<double> atom_ids() const;
  [[nodiscard]] bool exerts_force() const;
  [[nodiscard]] bool wants_total_forces() const;

  // Before a run: reads any state, and opens the files.
  void set_up(const Table &masses_and_charges);
  void set_total_forces(const Table &forces);

  // These return the energy, append the forces on the atoms, and add to the ports' slopes.
  double take_step(const Table &positions, Table &forces);
  double try_positions(const Table &positions, bool first, Table &forces);
  [[nodiscard]] const StockVirial &virial() const { return virial_; } // Of the last of them.
  void end_run();

  // In the format of fix colvars.
  std::string save();
  void restore(const char *record);

private:
  double evaluate(const Table &positions, Table &forces, const std::function<double()> &work);

  LAMMPS_NS::LAMMPS *lmp_;
  std::string who_;
  WarnOnce &warn_;
  ColvarsSettings &settings_;
  std::unique_ptr<ImageTally> tally_;
  std::unique_ptr<ColvarsProxy> proxy_;
  StockVirial virial_;
  MadeComponents made_;
  int seed_ = 0;
  bool has_run_ = false;
  bool has_stepped_ = false;
  bool is_spoilt_ = false;
  std::string unread_record_;
};

} // namespace gpucoord
