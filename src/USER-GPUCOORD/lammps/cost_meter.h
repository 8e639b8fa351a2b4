// Measures what the biases add to the steps of a run, for one line of its log.
#pragma once

#include "lammps/atom_access.h"
#include "lammps/bias_driver.h"

#include "timer.h"
#include "update.h"

namespace gpucoord {

class CostMeter {
public:
  explicit CostMeter(LAMMPS_NS::LAMMPS *lmp) : lmp_(lmp) {}

  void reset() { *this = CostMeter(lmp_); }

  // Counts the time of `work`, unless it is part of a set-up or a minimisation.
  template <class Work> void time(ForceCall call, const Work &work)
  {
    // Timing a GPU means waiting for it, so few steps are timed. A prime doesn't fall in with the
    // strides of reneighbouring, hills or output.
    const int stride = kokkos_device(lmp_).is_gpu ? 53 : 1;
    const LAMMPS_NS::Update &update = *lmp_->update;
    if (call.setup || update.whichflag != 1 || (update.ntimestep - update.firststep) % stride != 0)
      return work();
    if (std::exchange(last_step_, update.ntimestep) != update.ntimestep) ++steps_;
    const double start = now();
    work();
    seconds_ += now() - start;
  }

  // Collective. Logs nothing if no step has been timed since the last call.
  void report()
  {
    if (steps_ == 0) return;
    const auto steps_run = static_cast<double>(lmp_->update->ntimestep - lmp_->update->firststep);
    double mine[] = {seconds_ / static_cast<double>(steps_),
                     lmp_->timer->get_wall(LAMMPS_NS::Timer::TOTAL) / steps_run};
    double sum[2] = {};
    MPI_Allreduce(mine, sum, 2, MPI_DOUBLE, MPI_SUM, lmp_->world);
    const auto [biases, whole_step] = sum;
    const std::string sampled =
        fmt::format(", from {} steps on which they ran alone on the GPU", steps_);
    if (lmp_->comm->me == 0 && whole_step > 0) // 'timer off' leaves no loop time.
      LAMMPS_NS::utils::logmesg(lmp_,
                                "Cost of the gpucoord biases: {:.1f}% of a step ({:.1f} us){}\n",
                                100 * biases / whole_step, 1e6 * biases / lmp_->comm->nprocs,
                                kokkos_device(lmp_).is_gpu ? sampled : "");
    reset();
  }

private:
  [[nodiscard]] double now() const
  {
    AtomAccess::wait_for_device(lmp_);
    return LAMMPS_NS::platform::walltime();
  }

  LAMMPS_NS::LAMMPS *lmp_;
  double seconds_ = 0;
  long steps_ = 0;
  LAMMPS_NS::bigint last_step_ = -1;
};

} // namespace gpucoord
