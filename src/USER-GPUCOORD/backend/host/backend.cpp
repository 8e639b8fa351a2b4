// The host backend. Work is cut into chunks that depend only on its size, and their sums are added
// in order, so the bits of a result don't depend on the number of threads.
#include "backend/host/kernels.h"
#include "colvar/order/bond_pass.h"
#include "colvar/walk.h"
#include "graph/backends.h"

#include <algorithm>
#include <array>
#include <new>

#ifdef _OPENMP
#include <omp.h>
#endif

namespace gpucoord {
namespace {

constexpr int most_chunks = 64;
constexpr std::align_val_t cache_line{64};

constexpr Processor cpu{/*is_device=*/false,     /*teams=*/most_chunks,
                        /*least_span=*/2048,
                        /*least_slice=*/2048,    /*kept_pairs=*/128,
                        /*least_for_cells=*/200, /*least_for_tiles=*/24,
                        /*tile_ratio=*/200,      /*launch_cost=*/0};

// Calls work(chunk, begin, end).
template <class Work> void in_chunks(int items, int least_per_chunk, const Work &work)
{
  const int chunks = std::clamp(items / least_per_chunk, 1, most_chunks);
  if (chunks == 1) {
    work(0, 0, items);
    return;
  }
  const auto start = [&](int chunk) {
    return static_cast<int>(std::int64_t{items} * chunk / chunks);
  };
#ifdef _OPENMP
#pragma omp parallel for schedule(dynamic)
#endif
  for (int chunk = 0; chunk < chunks; ++chunk) work(chunk, start(chunk), start(chunk + 1));
}

bool has_one_thread()
{
#ifdef _OPENMP
  return omp_get_num_threads() == 1;
#else
  return true;
#endif
}

// The indices that repay the start of a thread.
int least_for_a_thread(Stage stage)
{
  switch (stage) {
    case Stage::track:
    case Stage::sum_rows:
    case Stage::reduce_spans:
    case Stage::sum_vectors:
    case Stage::tally_clusters:
    case Stage::pull_region:
    case Stage::form_adjoints: return 2;
    case Stage::walk_forward:
    case Stage::walk_backward: return 64;
    default: return 2048;
  }
}

class HostBackend final : public Backend {
public:
  explicit HostBackend(const HostKernels &kernels) : Backend(cpu), kernels_(kernels) {}

  void await(const Word * /*word*/, Word /*unwritten*/) override {}

private:
  void *do_allocate(std::size_t size, bool /*mapped*/) override
  {
    const bool fits = fits_in_host_memory(bytes() + size);
    void *memory = fits ? ::operator new(size, cache_line, std::nothrow) : nullptr;
    if (memory == nullptr) throw host_memory_failure(size);
    return memory;
  }

  void do_release(void *memory, bool /*mapped*/) noexcept override
  {
    ::operator delete(memory, cache_line);
  }

  void do_clear(void *memory, std::size_t size) override { std::memset(memory, 0, size); }
  void do_copy(void *to, const void *from, std::size_t size) override
  {
    std::memcpy(to, from, size);
  }
  void do_wait() override {}

  void do_stages(const Step &step, const Launch *launch, int count) override
  {
    std::for_each(launch, launch + count, [&](const Launch &one) {
      in_chunks(one.count, least_for_a_thread(one.stage), [&](int /*chunk*/, int begin, int end) {
        kernels_.stage(step, one, begin, end, has_one_thread());
      });
    });
  }

  // By radix, which is linear and, unlike std::stable_sort, allocates nothing.
  int do_sort(std::uint64_t *keys, int *order, int count, int key_bits) override
  {
    constexpr int digit_bits = 9;
    constexpr std::uint64_t digits = 1U << digit_bits;
    int from = 0;
    for (int shift = 0; shift < key_bits; shift += digit_bits) {
      const int to = count - from;
      std::array<int, digits + 1> next{to};
      for (int k = from; k < from + count; ++k) ++next[(keys[k] >> shift) % digits + 1];
      for (std::size_t digit = 1; digit < digits; ++digit) next[digit] += next[digit - 1];
      for (int k = from; k < from + count; ++k) {
        const int place = next[(keys[k] >> shift) % digits]++;
        keys[place] = keys[k];
        order[place] = order[k];
      }
      from = to;
    }
    return from;
  }

  void do_search(const Step &step, const TileSearch &search) override
  {
    in_chunks(
        ceil_div(clusters(search.list), search.cluster_stride), 16,
        [&](int /*chunk*/, int begin, int end) { kernels_.search(step, search, begin, end); });
  }

  void do_prune(const Step &step, const TilePruning &pruning) override
  {
    in_chunks(clusters(pruning.list), 32, [&](int /*chunk*/, int begin, int end) {
      kernels_.prune(step, pruning, begin, end);
    });
  }

  void do_sweep(const Step &step, const TileSweep &sweep) override
  {
    double part[most_chunks][1 + virial_size]{};
    in_chunks(clusters(sweep.list), 32, [&](int chunk, int begin, int end) {
      kernels_.sweep(step, sweep, begin, end, part[chunk]);
    });
    for (int chunk = 1; chunk < most_chunks; ++chunk)
      for (int k = 0; k <= virial_size; ++k) part[0][k] += part[chunk][k];
    for (int k = 0; k <= virial_size; ++k) store_sum(step, sweep, k, part[0][k]);
  }

  void do_bonds(const Step &step, const BondWork &work) override
  {
    double part[most_chunks][virial_size]{};
    in_chunks(ceil_div(work.pass.row_count, cluster_size), 16, [&](int chunk, int begin, int end) {
      kernels_.bonds(step, work, begin, end, part[chunk]);
    });
    if (!work.pass.wants_virial) return;
    for (const auto &own : part)
      for (int k = 0; k < virial_size; ++k) work.pass.totals->virial[k] += own[k];
  }

  static int clusters(const TileListView &list) { return ceil_div(list.row_count, cluster_size); }

  const HostKernels &kernels_;
};

std::vector<const HostKernels *> runnable_kernels()
{
  std::vector<const HostKernels *> kernels;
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
  for (const HostKernels *kernels : runnable_kernels()) names.emplace_back(kernels->name);
  return names;
}

std::unique_ptr<Backend> make_host_backend(const std::string &instruction_set)
{
  for (const HostKernels *kernels : runnable_kernels())
    if (instruction_set.empty() || instruction_set == kernels->name)
      return std::make_unique<HostBackend>(*kernels);
  throw Failure("this CPU can't run the instruction set " + instruction_set);
}

} // namespace gpucoord
