// The CPU's memory and threads. Work is cut into chunks that depend only on its size, and their
// sums are added in order, so the bits of a result don't depend on the number of threads.
#pragma once

#include "device/backend.h"

#include <algorithm>

namespace gpucoord {

constexpr int most_chunks = 64; // Enough to even out the work of a socket's threads.

// Whether no other thread runs beside this one.
bool is_only_thread();

// All of a backend but its kernels.
class HostDevice : public Backend {
public:
  HostDevice();

  void await(const Word * /*word*/, Word /*unwritten*/) final {}
  void use_threads(int count) final { threads_ = count; }

protected:
  // Calls work(chunk, begin, end).
  template <class Work> void in_chunks(int items, int least_per_chunk, const Work &work) const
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
#pragma omp parallel for schedule(dynamic) num_threads(threads_)
#endif
    for (int chunk = 0; chunk < chunks; ++chunk) work(chunk, start(chunk), start(chunk + 1));
  }

private:
  void *do_allocate(std::size_t size, bool mapped) final;
  void do_release(void *memory, bool mapped) noexcept final;
  void do_clear(void *memory, std::size_t size) final { std::memset(memory, 0, size); }
  void do_copy(void *to, const void *from, std::size_t size) final { std::memcpy(to, from, size); }
  void do_wait() final {}
  int do_sort(std::uint32_t *keys, int *order, int count, int key_bits) final;

  int threads_ = 1;
};

} // namespace gpucoord
