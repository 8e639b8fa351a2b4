// A LAMMPS plugin that times other fixes:
//
//   fix ID all stopwatch fenced|alternate SKIP FIX_ID...
//
// It takes over their post_force. After SKIP steps, `fenced` times each call with the GPU drained
// before and after. `alternate` adds no fence, but calls them only in every other block of steps,
// and compares whole steps. It prints a line of JSON with a figure for each block.
#include "atom_masks.h"
#include "comm.h"
#include "fix.h"
#include "lammpsplugin.h"
#include "modify.h"
#include "neighbor.h"
#include "update.h"
#include "version.h"

#include <chrono>

#ifdef GPUCOORD_TEST_CUDA
#include <cuda_runtime.h>
#endif

namespace {

using namespace LAMMPS_NS;

double now_us()
{
  return std::chrono::duration<double, std::micro>(
             std::chrono::steady_clock::now().time_since_epoch())
      .count();
}

class Stopwatch : public Fix {
public:
  Stopwatch(LAMMPS *lmp, int narg, char **arg)
      : Fix(lmp, narg, arg), fenced_(std::string(arg[3]) == "fenced"), skip_(std::stoi(arg[4]))
  {
    for (int k = 5; k < narg; ++k) {
      timed_.push_back(modify->get_fix_by_id(arg[k]));
      modify->fmask[modify->find_fix(arg[k])] &= ~FixConst::POST_FORCE;
    }
    kokkosable = lmp->kokkos != nullptr ? 1 : 0;
    datamask_read = datamask_modify = EMPTY_MASK;
  }

  int setmask() override { return FixConst::POST_FORCE | FixConst::POST_RUN; }

  // They would do their work in these earlier hooks, outside the clock. LAMMPS lists the hooks only
  // after each fix has had this call.
  void init() override
  {
    for (const Fix *fix : timed_)
      modify->fmask[modify->find_fix(fix->id)] &=
          ~(FixConst::PRE_FORCE | FixConst::PRE_REVERSE | FixConst::POST_INTEGRATE);
  }

  void post_force(int vflag) override
  {
    const bigint step = update->ntimestep - skip_;
    fence();
    const double start = now_us();
    // Reneighbouring makes a step much longer, and comes at random.
    if (step > 0) note(step - 1, start - last_start_, neighbor->ago > 0);
    last_start_ = start;
    if (fenced_ || step < 0 || step / block_steps % 2 == 0)
      for (Fix *fix : timed_) fix->post_force(vflag);
    fence();
    if (step >= 0) block(step).inside += (now_us() - start) / block_steps;
  }

  void post_run() override
  {
    std::string text;
    for (std::size_t k = 0; k + 1 < blocks_.size(); ++k)
      text += fmt::format(R"({}{{"inside": {}, "step": {}, "quiet_step": {}}})", k == 0 ? "" : ", ",
                          blocks_[k].inside, blocks_[k].step,
                          blocks_[k].quiet_time / blocks_[k].quiet_steps);
    if (comm->me == 0) utils::logmesg(lmp, "stopwatch [" + text + "]\n");
  }

private:
  static constexpr int block_steps = 50;

  struct Block {
    double inside = 0;
    double step = 0;
    double quiet_time = 0;
    int quiet_steps = 0;
  };

  Block &block(bigint step)
  {
    blocks_.resize(std::max<std::size_t>(blocks_.size(), step / block_steps + 1));
    return blocks_[step / block_steps];
  }

  void note(bigint step, double time, bool quiet)
  {
    block(step).step += time / block_steps;
    if (!quiet) return;
    block(step).quiet_time += time;
    ++block(step).quiet_steps;
  }

  void fence() const
  {
#ifdef GPUCOORD_TEST_CUDA
    if (fenced_ && lmp->kokkos != nullptr) cudaDeviceSynchronize();
#endif
  }

  bool fenced_;
  int skip_;
  std::vector<Fix *> timed_;
  std::vector<Block> blocks_;
  double last_start_ = 0;
};

} // namespace

extern "C" void lammpsplugin_init(void *lmp, void *handle, void *register_style)
{
  lammpsplugin_t plugin{LAMMPS_VERSION,  "fix", "stopwatch", "fix stopwatch",
                        "USER-GPUCOORD", {},    handle};
  plugin.creator.v2 = [](void *owner, int narg, char **arg) -> void * {
    return new Stopwatch(static_cast<LAMMPS *>(owner), narg, arg);
  };
  reinterpret_cast<lammpsplugin_regfunc>(register_style)(&plugin, lmp);
}
