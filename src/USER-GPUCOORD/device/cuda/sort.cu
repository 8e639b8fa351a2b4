#include "device/cuda/launch.cuh"

#include <cub/device/device_radix_sort.cuh>

namespace gpucoord {

int sort_by_key(const Gpu &gpu, Buffer<char> &scratch, std::uint32_t *keys, int *order, int count,
                int key_bits)
{
  const NvtxRange range("sort");
  cub::DoubleBuffer<std::uint32_t> both_keys(keys, keys + count);
  cub::DoubleBuffer<int> both_orders(order, order + count);
  // CUB is called twice: for the size of its scratch, then for the work.
  std::size_t bytes = 0;
  const auto call = [&](void *memory) {
    check(cub::DeviceRadixSort::SortPairs(memory, bytes, both_keys, both_orders, count, 0,
                                          greater(key_bits, 1), gpu.stream),
          "sort");
  };
  call(nullptr);
  call(scratch.reserve(bytes));
  return static_cast<int>(both_orders.Current() - order);
}

} // namespace gpucoord
