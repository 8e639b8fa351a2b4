// The Kokkos backend, for whatever Kokkos's default space is.
#include "backend/kokkos/prune.h"
#include "backend/kokkos/row_sums.h"
#include "backend/kokkos/search.h"
#include "backend/kokkos/sort.h"
#include "colvar/step.h"
#include "graph/backends.h"

namespace gpucoord {
namespace kokkos {
namespace {

using Memory = Space::memory_space;
using MappedMemory = Kokkos::SharedHostPinnedSpace;

template <class Where> auto bytes_in(void *memory, std::size_t size)
{
  return Kokkos::View<char *, Where>(static_cast<char *>(memory), size);
}

template <class To, class From> void copy(void *to, const void *from, std::size_t size)
{
  Kokkos::deep_copy(Space(), bytes_in<To>(to, size),
                    Kokkos::View<const char *, From>(static_cast<const char *>(from), size));
}

// Only a Failure reaches the other ranks as a clean error.
template <class Work> void checked(const char *action, const Work &work)
{
  try {
    work();
  } catch (const Failure &) {
    throw;
  } catch (const std::exception &error) {
    throw Failure(std::string("Kokkos error in ") + action + ": " + error.what());
  }
}

// The thresholds are those that were measured for the other two backends.
Processor describe(bool as_gpu)
{
  // A GPU is busy with an eighth of the threads that it can hold.
  const int teams = is_gpu ? greater(Space().concurrency() / (8 * widest_team), 1) : 64;
  return {/*is_device=*/as_gpu,
          /*teams=*/teams,
          /*least_span=*/as_gpu ? 64 : 256,
          /*least_slice=*/as_gpu ? 128 : 2048,
          /*kept_pairs=*/0,
          /*least_for_cells=*/as_gpu ? 1000 : 200,
          /*least_for_tiles=*/as_gpu ? 1000 : 24,
          /*tile_ratio=*/as_gpu ? 100 : 200,
          /*launch_cost=*/as_gpu ? 15000.0 : 0.0};
}

class KokkosBackend final : public Backend {
public:
  KokkosBackend(bool as_gpu, int team_size)
      : Backend(describe(as_gpu)), team_size_(team_size), sums_(*this, team_size), entries_(*this)
  {
  }

  void await(const Word * /*word*/, Word /*unwritten*/) override { do_wait(); }

private:
  void *do_allocate(std::size_t size, bool mapped) override
  {
    if (!is_gpu && !fits_in_host_memory(bytes() + size)) throw host_memory_failure(size);
    try {
      return mapped ? Kokkos::kokkos_malloc<MappedMemory>("gpucoord", size)
                    : Kokkos::kokkos_malloc<Memory>("gpucoord", size);
    } catch (const std::exception &) {
      throw Failure("Kokkos can't allocate " + format_bytes(static_cast<double>(size)) + " in " +
                    (mapped ? MappedMemory::name() : Memory::name()));
    }
  }

  void do_release(void *memory, bool mapped) noexcept override
  {
    // A program may finalise Kokkos before it closes LAMMPS.
    if (!Kokkos::is_initialized()) return;
    Space().fence("gpucoord::release");
    if (mapped)
      Kokkos::kokkos_free<MappedMemory>(memory);
    else
      Kokkos::kokkos_free<Memory>(memory);
  }

  void do_clear(void *memory, std::size_t size) override
  {
    checked("clearing", [&] { Kokkos::deep_copy(Space(), bytes_in<Memory>(memory, size), 0); });
  }

  void do_upload(void *to, const void *from, std::size_t size) override
  {
    checked("copying", [&] { copy<Memory, Kokkos::HostSpace>(to, from, size); });
    do_wait(); // Kokkos doesn't say when it has read the source.
  }

  void do_copy(void *to, const void *from, std::size_t size) override
  {
    checked("copying", [&] { copy<Kokkos::HostSpace, Memory>(to, from, size); });
  }

  void do_wait() override
  {
    checked("a kernel", [] { Space().fence("gpucoord::wait"); });
  }

  void do_stages(const Step &step, const Launch *launch, int count) override
  {
    for (int k = 0; k < count; ++k)
      checked("a stage", [&] { launch_stage(step, launch[k], team_size_); });
  }

  int do_sort(std::uint64_t *keys, int *order, int count, int /*key_bits*/) override
  {
    checked("sort", [&] { sort_by_key(entries_, keys, order, count); });
    return 0;
  }

  void do_search(const Step &step, const TileSearch &search) override
  {
    const SiteTables &tables = step;
    const int teams = ceil_div(clusters(search.list), search.cluster_stride);
    checked("search", [&] {
      for_each_team</*resident_teams=*/8>("gpucoord::search", teams, team_size_,
                                          FindTiles{tables, search});
    });
  }

  void do_prune(const Step &step, const TilePruning &pruning) override
  {
    const SiteTables &tables = step;
    const int count = clusters(pruning.list);
    checked("pruning", [&] {
      for_each_team</*resident_teams=*/16>("gpucoord::masks", count, team_size_,
                                           FormMasks{tables, pruning});
      for_each_index("gpucoord::prune", count, MovePairsToFront{pruning.list.tiles, pruning.pairs});
    });
  }

  void do_sweep(const Step &step, const TileSweep &sweep) override
  {
    checked("sweep", [&] { launch_sweep(step, sweep, sums_); });
  }

  void do_bonds(const Step &step, const BondWork &work) override
  {
    checked("bonds", [&] { launch_bonds(step, work, sums_); });
  }

  static int clusters(const TileListView &list) { return ceil_div(list.row_count, cluster_size); }

  int team_size_;
  RowSums sums_;
  Buffer<SortEntry> entries_;
};

} // namespace
} // namespace kokkos

bool has_kokkos_backend() { return true; }

std::unique_ptr<Backend> make_kokkos_backend(bool like_a_gpu)
{
  using namespace kokkos;
  if (!Kokkos::is_initialized()) throw Failure("Kokkos has not been started");
  const bool as_gpu = is_gpu || like_a_gpu;
  const bool has_teams = as_gpu && Space().concurrency() >= widest_team;
  return std::make_unique<KokkosBackend>(as_gpu, has_teams ? widest_team : 1);
}

} // namespace gpucoord
