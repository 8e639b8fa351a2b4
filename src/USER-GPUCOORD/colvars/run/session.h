// One Colvars module, on the first rank. Its errors are Failures.
#pragma once

#include "colvars/run/components.h"
#include "colvars/run/virial.h"

namespace gpucoord {

class ColvarsSession {
public:
  using Table = std::vector<double>; // Three numbers for each of the proxy's atoms.

  // Only a step adds to a bias's history.
  enum class Call : std::uint8_t { step, first_trial, trial };

  struct Outcome {
    std::vector<double> numbers; // The energy, the variables' slopes, and the forces on the atoms.
    StockVirial virial;
  };

  // The settings must outlive it. `replicas` may be null.
  ColvarsSession(LAMMPS_NS::LAMMPS *lmp, std::string who, Warn warn, ColvarsSettings &settings,
                 MPI_Comm replicas);

  [[nodiscard]] ColvarsProxy &proxy() const { return *proxy_; }

  // Reads whatever configuration is waiting.
  void configure(const GatherSample &gather);
  void run_script(std::vector<std::string> words, const GatherSample &gather);

  const std::vector<std::shared_ptr<ComponentPort>> &ports();
  void connect(std::size_t port, std::size_t variable) { ports_[port]->variable = variable; }
  [[nodiscard]] bool exerts_force() const;

  // A row for each variable, and as many columns as the longest has numbers.
  [[nodiscard]] std::array<int, 2> array_shape() const;
  [[nodiscard]] double array_entry(int row, int column) const;

  // Before a run: reads any state, and opens the files.
  void set_up(const Table &masses_and_charges);
  void set_total_forces(const Table &forces);
  Outcome evaluate(Call call, const std::vector<double> &values, const Table &positions);
  void end_run();

  // In the format of fix colvars.
  std::string save();
  void restore(const char *record);

private:
  LAMMPS_NS::LAMMPS *lmp_;
  std::string who_;
  Warn warn_;
  ColvarsSettings &settings_;
  std::unique_ptr<ColvarsProxy> proxy_;
  std::vector<std::shared_ptr<ComponentPort>> ports_;
  int seed_ = 0;
  bool has_run_ = false;
  bool has_stepped_ = false;
  bool is_spoilt_ = false;
  std::string unread_record_;
};

} // namespace gpucoord
