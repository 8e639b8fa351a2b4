#include "cuda/context.cuh"

#include <cstdint>
#include <cstring>

namespace gpucoord {
namespace {

// The copy of a result comes after the blocks' sums.
constexpr std::size_t block_sum_count =
    std::size_t{GridSumSpace::max_blocks} * GridSumSpace::max_entries;
constexpr std::size_t block_sum_bytes =
    sizeof(double) * (block_sum_count + GridSumSpace::max_entries);

// A NaN that no arithmetic produces.
constexpr std::uint64_t unwritten = ~std::uint64_t{1};

} // namespace

void check(cudaError_t status, const char *action)
{
  if (status == cudaSuccess) return;
  cudaGetLastError(); // Else the next user of CUDA would take it for their own.
  throw Failure(std::string("CUDA error in ") + action + ": " + cudaGetErrorString(status));
}

CudaContext::~CudaContext()
{
  if (sum_space_.block_sums != nullptr) release(sum_space_.block_sums, block_sum_bytes);
  if (sum_space_.arrivals != nullptr) release(sum_space_.arrivals, sizeof(unsigned));
  if (results_ != nullptr && cudaFreeHost(results_) != cudaSuccess) cudaGetLastError();
}

void CudaContext::activate(cudaStream_t stream)
{
  check(cudaSetDevice(device_), "selecting the GPU");
  if (stream != stream_ && multiprocessors_ > 0) wait();
  stream_ = stream;
  if (multiprocessors_ > 0) return;

  // Each step is skipped if an attempt that failed later has done it.
  GridSumSpace &space = sum_space_;
  if (space.block_sums == nullptr)
    space.block_sums = static_cast<double *>(allocate(block_sum_bytes));
  space.copy = space.block_sums + block_sum_count;
  if (space.arrivals == nullptr)
    space.arrivals = static_cast<unsigned *>(allocate(sizeof(unsigned)));
  if (results_ == nullptr)
    check(cudaHostAlloc(&results_, sizeof(double) * result_slots * GridSumSpace::max_entries,
                        cudaHostAllocMapped),
          "pinning host memory");
  clear(space.arrivals, sizeof(unsigned));
  check(cudaDeviceGetAttribute(&multiprocessors_, cudaDevAttrMultiProcessorCount, device_),
        "querying the GPU");
}

void *CudaContext::allocate(std::size_t bytes)
{
  failure_point("allocation");
  void *memory = nullptr;
  const cudaError_t status = cudaMalloc(&memory, bytes);
  if (status == cudaErrorMemoryAllocation) {
    cudaGetLastError();
    std::size_t free = 0;
    std::size_t total = 0;
    check(cudaMemGetInfo(&free, &total), "querying GPU memory");
    throw Failure("can't allocate " + format_bytes(static_cast<double>(bytes)) + " on a GPU with " +
                  format_bytes(static_cast<double>(free)) + " free");
  }
  check(status, "allocation");
  note_allocation();
  bytes_ += bytes;
  return memory;
}

void CudaContext::release(void *memory, std::size_t bytes) noexcept
{
  // It fails only once the context is lost, which the next checked call reports.
  if (cudaFree(memory) != cudaSuccess) cudaGetLastError();
  note_release();
  bytes_ -= bytes;
}

void CudaContext::clear(void *memory, std::size_t bytes)
{
  failure_point("clearing");
  if (bytes > 0) check(cudaMemsetAsync(memory, 0, bytes, stream_), "clearing");
}

void CudaContext::transfer(void *to, const void *from, std::size_t bytes, cudaMemcpyKind kind)
{
  failure_point("copying");
  if (bytes > 0) check(cudaMemcpyAsync(to, from, bytes, kind, stream_), "copying");
}

void CudaContext::copy(void *to, const void *from, std::size_t bytes)
{
  transfer(to, from, bytes, cudaMemcpyDeviceToDevice);
}

// Waits, since a pinned source would otherwise be read after the caller has moved on.
void CudaContext::upload(void *to, const void *from, std::size_t bytes)
{
  transfer(to, from, bytes, cudaMemcpyHostToDevice);
  wait();
}

void CudaContext::download(void *to, const void *from, std::size_t bytes)
{
  transfer(to, from, bytes, cudaMemcpyDeviceToHost);
  wait();
}

GridSumSpace CudaContext::next_sum_space()
{
  last_slot_ = (last_slot_ + 1) % result_slots;
  sum_space_.result = results_ + std::ptrdiff_t{last_slot_} * GridSumSpace::max_entries;
  for (int k = 0; k < GridSumSpace::max_entries; ++k)
    std::memcpy(sum_space_.result + k, &unwritten, sizeof unwritten);
  return sum_space_;
}

// Watching the result arrive is microseconds quicker than waiting for the stream.
double CudaContext::await(const double &result)
{
  const auto *watched = reinterpret_cast<const std::uint64_t *>(&result);
  for (unsigned spins = 1; __atomic_load_n(watched, __ATOMIC_ACQUIRE) == unwritten; ++spins) {
    // A kernel that has failed will never write it.
    if (spins % 65536 != 0) continue;
    const cudaError_t status = cudaStreamQuery(stream_);
    if (status == cudaErrorNotReady) continue;
    check(status, "a kernel");
    break;
  }
  return result;
}

void CudaContext::wait() { check(cudaStreamSynchronize(stream_), "a kernel"); }

} // namespace gpucoord
