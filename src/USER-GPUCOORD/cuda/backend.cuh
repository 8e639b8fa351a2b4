// The GPU as the algorithms in engine/ see it. host/backend.h describes the members.
#pragma once

#include "cuda/grid_sum.cuh"
#include "cuda/staging.cuh"

namespace gpucoord {

constexpr int job_threads = 256;

// On each multiprocessor. Packing is slower if they don't all fit at once.
constexpr int job_blocks = 4;

template <class Job>
__global__ void __launch_bounds__(job_threads) run_job(const __grid_constant__ Job job)
{
  const auto k = static_cast<int>(blockIdx.x * job_threads + threadIdx.x);
  if (k < job.count) job(k);
}

// All jobs share one launch, since for small groups launches are the whole cost.
template <class Sum, class... Jobs>
__global__ void __launch_bounds__(job_threads, sizeof...(Jobs) > 1 ? job_blocks : 1)
    add_up_jobs(GridSumSpace space, Jobs... jobs)
{
  Sum sum = Sum::empty();
  const auto run = [&](const auto &job) {
    for (unsigned k = blockIdx.x * job_threads + threadIdx.x; k < static_cast<unsigned>(job.count);
         k += gridDim.x * job_threads)
      job(static_cast<int>(k), sum);
  };
  (run(jobs), ...);
  grid_sum<job_threads>(space, sum,
                        [&](int k, double total) { space.result[k] = space.copy[k] = total; });
}

class CudaBackend : public CudaContext {
public:
  using Options = int; // The device.
  using Stage = NvtxRange;

  static constexpr bool has_mixed = true;
  static constexpr bool launches_are_slow = true;
  static constexpr int grain = 4;

  // Below about 10^5 sites, a build costs its launches while a sweep keeps getting cheaper.
  static double build_cost(double sites) { return 2.5 + lesser(1.5e5 / sites, 12.0); }
  static bool tiles_pay(double first, double second)
  {
    return first * second > 3e6 + 40 * (first + second);
  }

  explicit CudaBackend(Options device) : CudaContext(device), staging_(*this), scratch_(*this) {}

  Frame begin(const Frame &given, Needs needs)
  {
    activate(static_cast<cudaStream_t>(given.stream));
    Frame frame = given;
    if (!given.atoms.position.on_device) frame.atoms = staging_.mirror(given.atoms, needs);
    return frame;
  }

  Bins reach(const Bins &bins) { return bins.on_device ? bins : staging_.mirror(bins); }

  template <class Add> void add_to(const AtomArray &target, int columns, const Add &add)
  {
    activate(stream()); // The caller may have had another GPU since the evaluation.
    add(target.on_device ? target : staging_.borrow(target, columns));
    if (!target.on_device) staging_.give_back(target, columns);
  }

  template <class Job> void for_each(const char *name, const Job &job)
  {
    if (job.count > 0)
      launch(name, run_job<Job>, ceil_div(job.count, job_threads), job_threads, job);
  }

  template <class Sum> struct PendingSum {
    GridSumSpace space{};

    [[nodiscard]] const double *entries() const { return space.copy; }
  };

  template <class Sum, class... Jobs>
  PendingSum<Sum> start_reduce(const char *name, const Jobs &...jobs)
  {
    int longest = 1;
    ((longest = greater(longest, jobs.count)), ...);
    const int blocks = lesser(ceil_div(longest, job_threads),
                              lesser(job_blocks * multiprocessors(), GridSumSpace::max_blocks));
    launch(name, add_up_jobs<Sum, Jobs...>, blocks, job_threads, next_sum_space(), jobs...);
    return {last_sum_space()};
  }

  template <class Sum> Sum finish(const PendingSum<Sum> &pending)
  {
    return finished_sum<Sum>(pending.space);
  }

  template <class Sum, class... Jobs> Sum reduce(const char *name, const Jobs &...jobs)
  {
    return finish(start_reduce<Sum>(name, jobs...));
  }

  void select(const Atoms &atoms, int bit, int *members, int count)
  {
    if (count > 0) select_members(*this, scratch_, atoms, bit, members);
  }

  int *sort(std::uint64_t *keys, int *order, int count, int key_bits)
  {
    return sort_by_key(*this, scratch_, keys, order, count, key_bits);
  }

  SearchCount search(const TileSearch &search) { return search_tiles(*this, scratch_, search); }

  void start_sweep(const TileSweep &sweep)
  {
    launch_sweep(*this, sweep);
    last_pass_ = sweep.pass;
  }

  void start_sweep(const PointsSweep &sweep)
  {
    launch_sweep(*this, scratch_, sweep);
    last_pass_ = sweep.pass;
  }

  Totals last_totals()
  {
    return last_pass_ == Pass::virial ? finished_sum<Totals>(last_sum_space())
                                      : Totals{finished_sum<Tally<1>>(last_sum_space())[0]};
  }

private:
  Staging staging_;
  DeviceBuffer<char> scratch_;
  Pass last_pass_ = Pass::counts;
};

} // namespace gpucoord
