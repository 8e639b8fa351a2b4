// The words of the fix's line and of fix_modify.
#pragma once

#include "bias/colvar_file.h"
#include "core/arguments.h"

#include "lammps.h"

#include <optional>

namespace gpucoord {

// The fix that the keyword tstat names. It may be defined after ours.
class Thermostat {
public:
  Thermostat() = default;
  Thermostat(const LAMMPS_NS::LAMMPS *lmp, std::string id);

  // Its target, or the last one known if it has been deleted. Zero without the keyword.
  double temperature(const LAMMPS_NS::LAMMPS *lmp);

  // Where a ramp has got to is no new target.
  void end_run(const LAMMPS_NS::LAMMPS *lmp);

private:
  [[nodiscard]] std::optional<double> target(const LAMMPS_NS::LAMMPS *lmp) const;

  std::string id_ = "NULL";
  std::optional<double> temperature_, last_target_;
};

enum class ColvarsTakeover : std::uint8_t { automatic, all, none };

struct ColvarsSettings {
  std::string file;
  std::vector<std::string> computes;
  ColvarsTakeover takeover = ColvarsTakeover::automatic;
  bool unwraps = true;
  std::string input;
  std::string output = "out";
  int seed = 1966; // These defaults are those of fix colvars.
  Thermostat thermostat;
  PrintSettings print;

  // The arguments start with the file.
  static ColvarsSettings parse(const LAMMPS_NS::LAMMPS *lmp, Arguments &in);

  // False if the next word is no keyword of fix colvars.
  bool read_stock_keyword(const LAMMPS_NS::LAMMPS *lmp, Arguments &in);
};

} // namespace gpucoord
