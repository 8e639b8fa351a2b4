// What the algorithms in engine/ need of a processor. cuda/backend.cuh has the same members.
#pragma once

#include "core/failure.h"
#include "core/frame.h"
#include "engine/buffer.h"
#include "host/kernels.h"

#include <cstring>

namespace gpucoord {

// Work is cut into chunks that depend only on its size, and their sums are added in order. So the
// bits of a result don't depend on the number of threads.
class Chunks {
public:
  static constexpr int most = 64;

  Chunks(int items, int least_per_chunk)
      : items_(items), count_(lesser(most, greater(items / least_per_chunk, 1)))
  {
  }

  [[nodiscard]] int count() const { return count_; }

  // Calls work(chunk, begin, end).
  template <class Work> void run(const Work &work) const
  {
    if (count_ == 1) {
      work(0, 0, items_);
      return;
    }
#ifdef _OPENMP
#pragma omp parallel for schedule(dynamic)
#endif
    for (int chunk = 0; chunk < count_; ++chunk) work(chunk, start(chunk), start(chunk + 1));
  }

private:
  [[nodiscard]] int start(int chunk) const
  {
    return static_cast<int>(std::int64_t{items_} * chunk / count_);
  }

  int items_;
  int count_;
};

class HostBackend {
public:
  using Options = const HostKernels *;

  // Names a stretch of work for a profiler.
  struct Stage {
    explicit Stage(const char * /*name*/) {}
  };

  static constexpr bool has_mixed = false;
  static constexpr bool launches_are_slow = false;
  static constexpr int grain = 64; // Atoms for each index of a trivial loop, which then vectorises.

  // A build's time in sweeps, and whether tiles beat points for groups of these sizes.
  static double build_cost(double /*sites*/) { return 4; }
  static bool tiles_pay(double first, double second)
  {
    return first * second > 12 * (first + second);
  }

  explicit HostBackend(Options kernels) : kernels_(*kernels), column_shares_(*this) {}

  void *allocate(std::size_t bytes);
  void release(void *memory, std::size_t bytes) noexcept;
  [[nodiscard]] std::size_t bytes() const { return bytes_; }

  static void copy(void *to, const void *from, std::size_t bytes)
  {
    if (bytes > 0) std::memcpy(to, from, bytes);
  }
  static void upload(void *to, const void *from, std::size_t bytes) { copy(to, from, bytes); }
  static void download(void *to, const void *from, std::size_t bytes) { copy(to, from, bytes); }

  // These three make the caller's arrays reachable by jobs. Bins are needed only for a build.
  static Frame begin(const Frame &frame, Needs /*needs*/) { return frame; }
  static Bins reach(Bins bins)
  {
    if (bins.on_device) bins.known_atoms = 0;
    return bins;
  }
  template <class Add> void add_to(const AtomArray &target, int /*columns*/, const Add &add)
  {
    add(target);
  }

  template <class Job> void for_each(const char *name, const Job &shared_job)
  {
    failure_point(name);
    Chunks(shared_job.count, light_chunk).run([&](int /*chunk*/, int begin, int end) {
      const Job job = shared_job; // A local copy can't alias what the loop writes.
      for (int k = begin; k < end; ++k) job(k);
    });
  }

  // The jobs must be independent, and add to one Sum.
  template <class Sum, class... Jobs> Sum reduce(const char *name, const Jobs &...jobs)
  {
    failure_point(name);
    Sum total = Sum::empty();
    (add_up(jobs, total), ...);
    return total;
  }

  // The same in two halves. A sweep that is started in between may read the entries.
  template <class Sum> struct PendingSum {
    Sum sum{};

    [[nodiscard]] const double *entries() const { return sum.entry; }
  };
  template <class Sum, class... Jobs>
  PendingSum<Sum> start_reduce(const char *name, const Jobs &...jobs)
  {
    return {reduce<Sum>(name, jobs...)};
  }
  template <class Sum> static Sum finish(const PendingSum<Sum> &pending) { return pending.sum; }

  // Lists the `count` atoms that have the bit, in order.
  static void select(const Atoms &atoms, int bit, int *members, int count);

  // A stable sort of the first `count` entries. Both arrays have as many again for scratch.
  // Returns the sorted order, which is in either half.
  static int *sort(std::uint64_t *keys, int *order, int count, int key_bits);

  SearchCount search(const TileSearch &search);

  // A sweep may still be running when these return. last_totals() waits for it.
  void start_sweep(const TileSweep &sweep);
  void start_sweep(const PointsSweep &sweep);
  [[nodiscard]] Totals last_totals() const { return totals_; }

private:
  static constexpr int light_chunk = 2048; // Repays the start of a thread.

  template <class Sum, class Job> static void add_up(const Job &shared_job, Sum &total)
  {
    const Chunks chunks(shared_job.count, light_chunk);
    Sum part[Chunks::most];
    chunks.run([&](int chunk, int begin, int end) {
      const Job job = shared_job;
      Sum sum = Sum::empty();
      for (int k = begin; k < end; ++k) job(k, sum);
      part[chunk] = sum;
    });
    for (int chunk = 0; chunk < chunks.count(); ++chunk) total.merge(part[chunk]);
  }

  template <class Kernel> void run_sweep(const Chunks &chunks, const Kernel &kernel);

  const HostKernels &kernels_;
  std::size_t bytes_ = 0;
  Totals totals_ = Totals::empty();
  Buffer<double, HostBackend> column_shares_;
};

} // namespace gpucoord
