// Memory and copies, in whatever Kokkos's default space is.
#pragma once

#include "device/kokkos/sort.h"

namespace gpucoord::kokkos {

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
inline Processor describe(bool as_gpu)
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

// All of a backend but its kernels.
class KokkosDevice : public Backend {
public:
  explicit KokkosDevice(bool as_gpu) : Backend(describe(as_gpu)), entries_(*this) {}

  void await(const Word * /*word*/, Word /*unwritten*/) final { do_wait(); }

private:
  void *do_allocate(std::size_t size, bool mapped) final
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

  void do_release(void *memory, bool mapped) noexcept final
  {
    // A program may finalise Kokkos before it closes LAMMPS.
    if (!Kokkos::is_initialized()) return;
    Space().fence("gpucoord::release");
    if (mapped)
      Kokkos::kokkos_free<MappedMemory>(memory);
    else
      Kokkos::kokkos_free<Memory>(memory);
  }

  void do_clear(void *memory, std::size_t size) final
  {
    checked("clearing", [&] { Kokkos::deep_copy(Space(), bytes_in<Memory>(memory, size), 0); });
  }

  void do_upload(void *to, const void *from, std::size_t size) final
  {
    checked("copying", [&] { copy<Memory, Kokkos::HostSpace>(to, from, size); });
    do_wait(); // Kokkos doesn't say when it has read the source.
  }

  void do_copy(void *to, const void *from, std::size_t size) final
  {
    checked("copying", [&] { copy<Kokkos::HostSpace, Memory>(to, from, size); });
  }

  void do_wait() final
  {
    checked("a kernel", [] { Space().fence("gpucoord::wait"); });
  }

  int do_sort(std::uint32_t *keys, int *order, int count, int /*key_bits*/) final
  {
    checked("sort", [&] { sort_by_key(entries_, keys, order, count); });
    return 0;
  }

  Buffer<SortEntry> entries_;
};

} // namespace gpucoord::kokkos
