// Measures what the biases add to the steps of a run, for one line of its log.
#pragma once

#include "lammps/bias_driver.h"

namespace gpucoord {

class CostMeter {
public:
  explicit CostMeter(LAMMPS_NS::LAMMPS *lmp) : lmp_(lmp) {}

  // Counts the time of `work`, unless it is part of a set-up.
  template <class Work> void time(ForceCall call, const Work &work)
  {
    if (call.setup || !samples_this_step()) return work();
    const double start = now();
    work();
    seconds_ += now() - start;
  }

  // Collective. Logs nothing if no step has been timed since the last call.
  void report();
  void reset();

private:
  bool samples_this_step();
  [[nodiscard]] double now() const;

  LAMMPS_NS::LAMMPS *lmp_;
  double seconds_ = 0;
  long steps_ = 0;
  LAMMPS_NS::bigint last_step_ = -1;
};

} // namespace gpucoord
