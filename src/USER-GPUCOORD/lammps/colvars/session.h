// One Colvars module, on the first rank. Its errors are Failures.
#pragma once

#include "bias/colvar_file.h"
#include "lammps/colvars/components.h"

#include "lammps.h"

namespace gpucoord {

struct ColvarsSettings {
  std::string file;
  std::vector<std::string> computes;
  ComponentRules rules;
  std::string input;
  std::string output = "out";
  int seed = 1966;
  double temperature = 0;
  PrintSettings print;
};

class ColvarsSession {
public:
  using Table = std::vector<double>; // Three numbers for each of atom_ids().

  // The settings must outlive it. `replicas` may be null.
  ColvarsSession(LAMMPS_NS::LAMMPS *lmp, std::string who, ColvarsSettings &settings,
                 MPI_Comm replicas);
  ~ColvarsSession();

  // Reads whatever configuration is waiting.
  void configure();
  void run_script(const std::vector<std::string> &words);

  [[nodiscard]] std::vector<std::shared_ptr<ComponentPort>> ports() const;
  [[nodiscard]] std::vector<double> atom_ids() const;
  [[nodiscard]] bool wants_total_forces() const;

  // Before a run: reads any state, and opens the files.
  void set_up(const Table &masses_and_charges);
  void set_total_forces(const Table &forces);

  // These return the energy, append the forces on the atoms, and add to the ports' slopes.
  double take_step(const Table &positions, Table &forces);
  double try_positions(const Table &positions, bool first, Table &forces);
  void end_run();

  // In the format of fix colvars.
  std::string save();
  void restore(const char *record);

private:
  class Proxy;
  void parse(const std::function<void()> &work);

  LAMMPS_NS::LAMMPS *lmp_;
  std::string who_;
  ColvarsSettings &settings_;
  std::unique_ptr<Proxy> proxy_;
  MadeComponents made_;
  int seed_ = 0;
  bool has_run_ = false;
  bool has_stepped_ = false;
  bool is_spoilt_ = false;
  std::string unread_record_;
};

} // namespace gpucoord
