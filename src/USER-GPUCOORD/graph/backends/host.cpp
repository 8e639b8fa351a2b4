// The host backend: shares each kernel's work among the threads.
#include "device/host/backend.h"
#include "graph/backends.h"
#include "graph/backends/simd.h"
#include "graph/stages.h"

namespace gpucoord {
namespace {

// The row clusters that repay the start of a thread. A search or a pass over bonds takes longer.
constexpr int least_clusters = 32;
constexpr int least_costly_clusters = 16;

int clusters_of(int rows) { return ceil_div(rows, cluster_size); }

class HostBackend final : public HostDevice {
public:
  explicit HostBackend(const SimdKernels &kernels) : kernels_(kernels) {}

private:
  [[nodiscard]] const Step &step() const { return *static_cast<const Step *>(tables()); }

  void do_stages(const Launch *queue, int count) override
  {
    std::for_each(queue, queue + count, [&](const Launch &launch) {
      int least = 0;
      dispatch(Stages<PointsStage>{}, launch.name, launch.id,
               [&](auto type) { least = decltype(type)::Is::kernel.least_for_a_thread; });
      in_chunks(launch.count, least, [&](int /*chunk*/, int begin, int end) {
        kernels_.stage(step(), launch, begin, end, is_only_thread());
      });
    });
  }

  void do_loop(const LoopCall &call) override
  {
    dispatch(Loops{}, call.name, call.id,
             [&](auto type) { run_loop(call.as<typename decltype(type)::Is>()); });
  }

  void run_loop(const TileSearch &search) const
  {
    in_chunks(
        ceil_div(clusters_of(search.list.row_count), search.cluster_stride), least_costly_clusters,
        [&](int /*chunk*/, int begin, int end) { kernels_.search(step(), search, begin, end); });
  }

  void run_loop(const TilePruning &pruning) const
  {
    in_chunks(
        clusters_of(pruning.list.row_count), least_clusters,
        [&](int /*chunk*/, int begin, int end) { kernels_.prune(step(), pruning, begin, end); });
  }

  void run_loop(const TileSweep &sweep) const
  {
    double part[most_chunks][1 + virial_size]{};
    in_chunks(clusters_of(sweep.list.row_count), least_clusters,
              [&](int chunk, int begin, int end) {
                kernels_.sweep(step(), sweep, begin, end, part[chunk]);
              });
    for (int chunk = 1; chunk < most_chunks; ++chunk)
      for (int k = 0; k <= virial_size; ++k) part[0][k] += part[chunk][k];
    for (int k = 0; k <= virial_size; ++k) store_sum(step(), sweep, k, part[0][k]);
  }

  void run_loop(const BondWork &work) const
  {
    // Here, since an exception can't leave a thread.
    dispatch(BondEvaluators{}, work.evaluator.name, work.evaluator.id, [&](auto type) {
      if (!std::is_same_v<typename decltype(type)::Is::Real, double>)
        throw Failure(std::string("a CPU has no kernel for ") + work.evaluator.name);
    });
    double part[most_chunks][virial_size]{};
    in_chunks(clusters_of(work.pass.row_count), least_costly_clusters,
              [&](int chunk, int begin, int end) {
                kernels_.bonds(step(), work, begin, end, part[chunk]);
              });
    if (work.pass.virial == nullptr) return;
    for (const auto &own : part)
      for (int k = 0; k < virial_size; ++k) work.pass.virial[k] += own[k];
  }

  const SimdKernels &kernels_;
};

std::vector<const SimdKernels *> runnable_kernels()
{
  std::vector<const SimdKernels *> kernels;
#ifdef GPUCOORD_X86_KERNELS
  if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
      __builtin_cpu_supports("avx512vl"))
    kernels.push_back(&avx512_kernels);
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
    kernels.push_back(&avx2_kernels);
#endif
  kernels.push_back(&baseline_kernels);
  return kernels;
}

} // namespace

std::vector<std::string> host_instruction_sets()
{
  std::vector<std::string> names;
  for (const SimdKernels *kernels : runnable_kernels()) names.emplace_back(kernels->name);
  return names;
}

std::unique_ptr<Backend> make_host_backend(const std::string &instruction_set)
{
  for (const SimdKernels *kernels : runnable_kernels())
    if (instruction_set.empty() || instruction_set == kernels->name)
      return std::make_unique<HostBackend>(*kernels);
  throw Failure("this CPU can't run the instruction set " + instruction_set);
}

} // namespace gpucoord
