#include "lammps/cost_meter.h"

#include "lammps/atom_access.h"

#include "comm.h"
#include "platform.h"
#include "timer.h"
#include "update.h"

#include <utility>

namespace gpucoord {
namespace {

// Timing a GPU means waiting for it, so few steps are timed. A prime doesn't fall in with the
// strides of reneighbouring, hills or output.
constexpr int gpu_stride = 53;

} // namespace

bool CostMeter::samples_this_step()
{
  const LAMMPS_NS::Update &update = *lmp_->update;
  if (update.whichflag != 1) return false;
  if (AtomAccess::atoms_are_on_gpu(lmp_) && (update.ntimestep - update.firststep) % gpu_stride != 0)
    return false;
  if (std::exchange(last_step_, update.ntimestep) != update.ntimestep) ++steps_;
  return true;
}

double CostMeter::now() const
{
  AtomAccess::wait_for_device(lmp_);
  return LAMMPS_NS::platform::walltime();
}

void CostMeter::reset()
{
  seconds_ = 0;
  steps_ = 0;
  last_step_ = -1;
}

void CostMeter::report()
{
  if (steps_ == 0) return;
  const auto steps_run = static_cast<double>(lmp_->update->ntimestep - lmp_->update->firststep);
  double mine[] = {seconds_ / static_cast<double>(steps_),
                   lmp_->timer->get_wall(LAMMPS_NS::Timer::TOTAL) / steps_run};
  double sum[2] = {};
  MPI_Allreduce(mine, sum, 2, MPI_DOUBLE, MPI_SUM, lmp_->world);
  const auto [biases, whole_step] = sum;
  // 'timer off' leaves no loop time.
  if (lmp_->comm->me == 0 && whole_step > 0)
    LAMMPS_NS::utils::logmesg(
        lmp_, "Cost of the gpucoord biases: {:.1f}% of a step ({:.1f} us){}\n",
        100 * biases / whole_step, 1e6 * biases / lmp_->comm->nprocs,
        AtomAccess::atoms_are_on_gpu(lmp_)
            ? ", from " + std::to_string(steps_) + " steps on which they ran alone on the GPU"
            : "");
  reset();
}

} // namespace gpucoord
