// The CUDA backend: a device, a stream and memory.
#include "device/cuda/launch.cuh"

namespace gpucoord {
namespace {

__global__ void probe() {}

// Makes a GPU the current one for a while. Others in this process, such as LAMMPS's GPU package,
// count on theirs staying current.
class BorrowedGpu {
public:
  explicit BorrowedGpu(int device) noexcept
  {
    status = cudaGetDevice(&theirs_);
    borrowed_ = status == cudaSuccess && theirs_ != device;
    if (borrowed_) status = cudaSetDevice(device);
  }
  BorrowedGpu(const BorrowedGpu &) = delete;
  BorrowedGpu &operator=(const BorrowedGpu &) = delete;
  ~BorrowedGpu()
  {
    if (borrowed_ && cudaSetDevice(theirs_) != cudaSuccess) cudaGetLastError();
  }

  cudaError_t status;

private:
  int theirs_ = 0;
  bool borrowed_ = false;
};

int device_for(int rank_in_node)
{
  int count = 0;
  int device = 0;
  check(cudaGetDeviceCount(&count), "counting GPUs");
  check(cudaGetDevice(&device), "finding the current GPU");
  return rank_in_node < 0 ? device : rank_in_node % count;
}

// A team is a warp of the shared launch. Each lane gets at least one site of a span and two columns
// of a slice, and a task keeps a few shells of an ion. The thresholds are near where the paths took
// equally long on an H100: below them, a sort or a list costs more in launches than it saves.
Processor describe(int multiprocessors)
{
  return {/*is_device=*/true,
          /*teams=*/multiprocessors * stage_threads / warp_size,
          /*least_span=*/warp_size,
          /*least_slice=*/2 * warp_size,
          /*kept_pairs=*/64,
          /*least_for_cells=*/1000,
          /*least_for_tiles=*/1000,
          /*tile_ratio=*/100,
          /*launch_cost=*/15000}; // A launch of 3.8 us, at 240 us for the sweep of 10^6 sites.
}

class CudaBackend final : public Backend {
public:
  CudaBackend(int device, int multiprocessors, CudaKernels kernels)
      : Backend(describe(multiprocessors)), device_(device), gpu_{nullptr, multiprocessors},
        kernels_(kernels), sum_space_(*this), scratch_(*this)
  {
  }

  CudaBackend(const CudaBackend &) = delete;
  CudaBackend &operator=(const CudaBackend &) = delete;

  ~CudaBackend() override
  {
    if (side_stream_ != nullptr) cudaStreamDestroy(side_stream_);
    if (event_ != nullptr) cudaEventDestroy(event_);
  }

  void use_stream(void *stream) override
  {
    join_stream();
    if (stream == main_stream_) return;
    flush();
    do_wait();
    gpu_.stream = main_stream_ = static_cast<cudaStream_t>(stream);
  }

  void mark_stream() override
  {
    join_stream();
    on_device([&] {
      if (event_ == nullptr)
        check(cudaEventCreateWithFlags(&event_, cudaEventDisableTiming), "making an event");
      check(cudaEventRecord(event_, main_stream_), "marking the stream");
    });
  }

  void fork_stream() override
  {
    flush();
    on_device([&] {
      // Lower numbers go first, and CUDA clamps this one.
      constexpr int urgent = -100;
      if (side_stream_ == nullptr)
        check(cudaStreamCreateWithPriority(&side_stream_, cudaStreamNonBlocking, urgent),
              "making a stream");
      check(cudaStreamWaitEvent(side_stream_, event_), "leaving the stream");
    });
    gpu_.stream = side_stream_;
  }

  void join_stream() override
  {
    if (gpu_.stream == main_stream_) return;
    flush();
    gpu_.stream = main_stream_;
    on_device([&] {
      check(cudaEventRecord(event_, side_stream_), "rejoining the stream");
      check(cudaStreamWaitEvent(main_stream_, event_), "rejoining the stream");
    });
  }

  // Watching the result arrive is microseconds quicker than waiting for the stream.
  void await(const Word *word, Word unwritten) override
  {
    for (unsigned spins = 1; __atomic_load_n(word, __ATOMIC_ACQUIRE) == unwritten; ++spins) {
      // A kernel that has failed will never write it.
      if (spins % 65536 != 0) continue;
      const cudaError_t status = on_device([&] { return cudaStreamQuery(gpu_.stream); });
      if (status == cudaErrorNotReady) continue;
      check(status, "a kernel");
      return;
    }
  }

private:
  template <class Work> auto on_device(const Work &work) const -> decltype(work())
  {
    const BorrowedGpu borrowed(device_);
    check(borrowed.status, "selecting the GPU");
    return work();
  }

  void *do_allocate(std::size_t size, bool mapped) override
  {
    return on_device([&] {
      void *memory = nullptr;
      const cudaError_t status =
          mapped ? cudaHostAlloc(&memory, size, cudaHostAllocMapped) : cudaMalloc(&memory, size);
      if (status == cudaErrorMemoryAllocation && !mapped) {
        cudaGetLastError();
        std::size_t free = 0;
        std::size_t total = 0;
        check(cudaMemGetInfo(&free, &total), "querying GPU memory");
        throw Failure("can't allocate " + format_bytes(static_cast<double>(size)) +
                      " on a GPU with " + format_bytes(static_cast<double>(free)) + " free");
      }
      check(status, "allocation");
      return memory;
    });
  }

  void do_release(void *memory, bool mapped) noexcept override
  {
    const BorrowedGpu borrowed(device_);
    // Both wait for the kernels. They fail only once the context is lost, which the next checked
    // call reports.
    if ((mapped ? cudaFreeHost(memory) : cudaFree(memory)) != cudaSuccess) cudaGetLastError();
  }

  void do_clear(void *memory, std::size_t size) override
  {
    on_device([&] { check(cudaMemsetAsync(memory, 0, size, gpu_.stream), "clearing"); });
  }

  // CUDA has taken its own copy of pageable memory by the time that this returns.
  void do_copy(void *to, const void *from, std::size_t size) override
  {
    on_device(
        [&] { check(cudaMemcpyAsync(to, from, size, cudaMemcpyDefault, gpu_.stream), "copying"); });
  }

  void do_wait() override
  {
    on_device([&] { check(cudaStreamSynchronize(gpu_.stream), "a kernel"); });
  }

  void do_await_mark() override
  {
    on_device([&] { check(cudaEventSynchronize(event_), "a kernel"); });
  }

  int do_sort(std::uint32_t *keys, int *order, int count, int key_bits) override
  {
    return on_device([&] { return sort_by_key(gpu_, scratch_, keys, order, count, key_bits); });
  }

  void do_stages(const Launch *launch, int count) override
  {
    on_device([&] { kernels_.stages(gpu_, tables(), launch, count); });
  }

  void do_loop(const LoopCall &call) override
  {
    if (gpu_.sum_space == nullptr) {
      do_clear(sum_space_.reserve(sizeof(GridSumSpace)), sizeof GridSumSpace::arrivals);
      gpu_.sum_space = reinterpret_cast<GridSumSpace *>(sum_space_.data());
    }
    on_device([&] { kernels_.loop(gpu_, tables(), call); });
  }

  int device_;
  Gpu gpu_; // Its stream is one of these two.
  CudaKernels kernels_;
  cudaStream_t main_stream_ = nullptr;
  cudaStream_t side_stream_ = nullptr;
  cudaEvent_t event_ = nullptr;
  Buffer<char> sum_space_, scratch_;
};

} // namespace

void check(cudaError_t status, const char *action)
{
  if (status == cudaSuccess) return;
  cudaGetLastError(); // Else the next user of CUDA would take it for their own.
  throw Failure(std::string("CUDA error in ") + action + ": " + cudaGetErrorString(status));
}

std::string cuda_problem()
{
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status == cudaSuccess) return count > 0 ? "" : "there is no CUDA device";
  cudaGetLastError();
  return std::string("CUDA says: ") + cudaGetErrorString(status);
}

std::string cuda_problem(int rank_in_node)
{
  if (!cuda_problem().empty()) return cuda_problem();
  const int device = device_for(rank_in_node);
  const BorrowedGpu borrowed(device);
  cudaFuncAttributes attributes{};
  cudaError_t status = borrowed.status;
  if (status == cudaSuccess) status = cudaFuncGetAttributes(&attributes, probe);
  if (status == cudaSuccess) return "";
  cudaGetLastError();
  return "CUDA says of GPU " + std::to_string(device) + ": " + cudaGetErrorString(status);
}

std::unique_ptr<Backend> make_cuda_backend(int rank_in_node, CudaKernels kernels)
{
  const std::string problem = cuda_problem();
  if (!problem.empty()) throw Failure("no usable GPU (" + problem + ")");
  const int device = device_for(rank_in_node);
  int multiprocessors = 0;
  check(cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, device),
        "querying the GPU");
  return std::make_unique<CudaBackend>(device, multiprocessors, kernels);
}

} // namespace gpucoord
