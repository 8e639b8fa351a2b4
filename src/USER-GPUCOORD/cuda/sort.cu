#include "cuda/stages.cuh"

#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_select.cuh>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/discard_iterator.h>

namespace gpucoord {
namespace {

struct IsMember {
  const int *mask;
  int bit;

  __device__ bool operator()(int atom) const { return (mask[atom] & bit) != 0; }
};

// CUB's calls are made twice: for the size of their scratch, then for the work.
template <class Call> void run_cub(const char *name, DeviceBuffer<char> &scratch, const Call &call)
{
  failure_point(name);
  const NvtxRange range(name);
  std::size_t bytes = 0;
  check(call(nullptr, bytes), name);
  check(call(scratch.reserve(bytes), bytes), name);
}

} // namespace

void select_members(CudaContext &context, DeviceBuffer<char> &scratch, const Atoms &atoms, int bit,
                    int *members)
{
  run_cub("select", scratch, [&](void *memory, std::size_t &bytes) {
    return cub::DeviceSelect::If(memory, bytes, thrust::counting_iterator<int>(0), members,
                                 thrust::make_discard_iterator(), atoms.count(),
                                 IsMember{atoms.mask, bit}, context.stream());
  });
}

int *sort_by_key(CudaContext &context, DeviceBuffer<char> &scratch, std::uint64_t *keys, int *order,
                 int count, int key_bits)
{
  cub::DoubleBuffer<std::uint64_t> both_keys(keys, keys + count);
  cub::DoubleBuffer<int> both_orders(order, order + count);
  run_cub("sort", scratch, [&](void *memory, std::size_t &bytes) {
    return cub::DeviceRadixSort::SortPairs(memory, bytes, both_keys, both_orders, count, 0,
                                           greater(key_bits, 1), context.stream());
  });
  return both_orders.Current();
}

} // namespace gpucoord
