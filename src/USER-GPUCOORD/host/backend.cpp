#include "host/backend.h"

#include <algorithm>
#include <array>
#include <new>

#include <unistd.h>

namespace gpucoord {
namespace {

constexpr std::align_val_t cache_line{64};

double physical_memory()
{
  return static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE));
}

} // namespace

void *HostBackend::allocate(std::size_t bytes)
{
  failure_point("allocation");
  // The system may grant more than it has, and kill the run when the pages are touched.
  const bool fits = static_cast<double>(bytes_ + bytes) < physical_memory();
  void *memory = fits ? ::operator new(bytes, cache_line, std::nothrow) : nullptr;
  if (memory == nullptr)
    throw Failure("can't allocate " + format_bytes(static_cast<double>(bytes)) +
                  " on a machine with " + format_bytes(physical_memory()));
  note_allocation();
  bytes_ += bytes;
  return memory;
}

void HostBackend::release(void *memory, std::size_t bytes) noexcept
{
  ::operator delete(memory, cache_line);
  note_release();
  bytes_ -= bytes;
}

void HostBackend::select(const Atoms &atoms, int bit, int *members, int count)
{
  failure_point("select");
  for (int i = 0, found = 0; found < count; ++i) {
    members[found] = i;
    found += (atoms.mask[i] & bit) != 0 ? 1 : 0;
  }
}

// By radix, which is linear and, unlike std::stable_sort, allocates nothing.
int *HostBackend::sort(std::uint64_t *keys, int *order, int count, int key_bits)
{
  failure_point("sort");
  constexpr int digit_bits = 9;
  constexpr std::uint64_t digits = 1U << digit_bits;
  std::uint64_t *other_keys = keys + count;
  int *other_order = order + count;
  for (int shift = 0; shift < key_bits; shift += digit_bits) {
    std::array<int, digits + 1> next{};
    for (int k = 0; k < count; ++k) ++next[(keys[k] >> shift) % digits + 1];
    for (std::size_t digit = 1; digit < digits; ++digit) next[digit] += next[digit - 1];
    for (int k = 0; k < count; ++k) {
      const int place = next[(keys[k] >> shift) % digits]++;
      other_keys[place] = keys[k];
      other_order[place] = order[k];
    }
    std::swap(keys, other_keys);
    std::swap(order, other_order);
  }
  return order;
}

SearchCount HostBackend::search(const TileSearch &search)
{
  failure_point("search");
  SearchCount count{};
  const int clusters = ceil_div(ceil_div(search.row_count, cluster_size), search.cluster_stride);
  Chunks(clusters, 16).run([&](int /*chunk*/, int begin, int end) {
    kernels_.search(search, begin, end, count);
  });
  return count;
}

template <class Kernel> void HostBackend::run_sweep(const Chunks &chunks, const Kernel &kernel)
{
  failure_point("sweep");
  std::array<Totals, Chunks::most> part{};
  chunks.run([&](int chunk, int begin, int end) { kernel(chunk, begin, end, part[chunk].entry); });
  totals_ = Totals::empty();
  for (int chunk = 0; chunk < chunks.count(); ++chunk) totals_.merge(part[chunk]);
}

void HostBackend::start_sweep(const TileSweep &sweep)
{
  run_sweep(Chunks(ceil_div(sweep.rows.count, cluster_size), 32),
            [&](int /*chunk*/, int begin, int end, double *totals) {
              kernels_.sweep_tiles(sweep, begin, end, totals);
            });
}

void HostBackend::start_sweep(const PointsSweep &sweep)
{
  const int clusters_per_chunk = greater(512 / greater(sweep.columns.count, 1), 16);
  const Chunks chunks(ceil_div(sweep.rows.count, cluster_size), clusters_per_chunk);
  const std::size_t size = static_cast<std::size_t>(sweep.columns.count) * output_width(sweep.pass);
  double *shares =
      sweep.column_output != nullptr ? column_shares_.reserve(chunks.count() * size) : nullptr;
  run_sweep(chunks, [&](int chunk, int begin, int end, double *totals) {
    kernels_.sweep_points(sweep, begin, end, shares != nullptr ? shares + chunk * size : nullptr,
                          totals);
  });
  if (shares == nullptr) return;
  std::fill_n(sweep.column_output, size, 0.0);
  for (int chunk = 0; chunk < chunks.count(); ++chunk)
    for (std::size_t k = 0; k < size; ++k) sweep.column_output[k] += shares[chunk * size + k];
}

} // namespace gpucoord
