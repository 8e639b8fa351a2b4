#include "device/host/backend.h"

#include <array>
#include <new>

#ifdef _OPENMP
#include <omp.h>
#endif

namespace gpucoord {
namespace {

constexpr std::align_val_t cache_line{64};

// A span or a slice takes some microseconds, as the start of a thread does. The thresholds are near
// where the paths took equally long on one core.
constexpr Processor cpu{/*is_device=*/false,     /*teams=*/most_chunks,
                        /*least_span=*/2048,
                        /*least_slice=*/2048,    /*kept_pairs=*/128,
                        /*least_for_cells=*/200, /*least_for_tiles=*/24,
                        /*tile_ratio=*/200,      /*launch_cost=*/0,
                        /*reads_rows=*/true};

} // namespace

bool is_only_thread()
{
#ifdef _OPENMP
  return omp_get_num_threads() == 1;
#else
  return true;
#endif
}

HostDevice::HostDevice() : Backend(cpu) {}

void *HostDevice::do_allocate(std::size_t size, bool /*mapped*/)
{
  const bool fits = fits_in_host_memory(bytes() + size);
  void *memory = fits ? ::operator new(size, cache_line, std::nothrow) : nullptr;
  if (memory == nullptr) throw host_memory_failure(size);
  return memory;
}

void HostDevice::do_release(void *memory, bool /*mapped*/) noexcept
{
  ::operator delete(memory, cache_line);
}

// By radix, which is linear and, unlike std::stable_sort, allocates nothing.
int HostDevice::do_sort(std::uint32_t *keys, int *order, int count, int key_bits)
{
  constexpr int digit_bits = 9; // Three levels of the curve, whose counts stay in the first cache.
  constexpr std::uint32_t digits = 1U << digit_bits;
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

} // namespace gpucoord
