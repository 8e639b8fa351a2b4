// Each instruction set and CUDA, on each path.
#include "engine/harness.h"
#include "graph/backends.h"

#include <algorithm>

#ifdef GPUCOORD_TEST_CUDA
#include <cuda_runtime.h>
#endif

namespace engine_test {
namespace {

Target on_host(const std::string &set, const std::string &path)
{
  const auto problem = [set] {
    const std::vector<std::string> runnable = gpucoord::host_instruction_sets();
    return std::count(runnable.begin(), runnable.end(), set) == 0 ? "This CPU lacks " + set : "";
  };
  return {set + "_" + path, "path " + path, [set] { return gpucoord::make_host_backend(set); },
          problem};
}

#ifdef GPUCOORD_TEST_CUDA
void copy(void *to, const void *from, std::size_t bytes)
{
  EXPECT_EQ(cudaMemcpy(to, from, bytes, cudaMemcpyDefault), cudaSuccess);
}

void *copy_of(const void *from, std::size_t bytes)
{
  void *memory = nullptr;
  EXPECT_EQ(cudaMalloc(&memory, bytes), cudaSuccess);
  copy(memory, from, bytes);
  return memory;
}

void release(void *memory) { EXPECT_EQ(cudaFree(memory), cudaSuccess); }

constexpr DeviceMemory cuda_memory{copy_of, copy, release};
#else
constexpr DeviceMemory cuda_memory{}; // The targets that would use it are skipped.
#endif

Target on_cuda(const std::string &name, const std::string &keywords, const DeviceMemory *atoms_in)
{
  const auto problem = [] {
    const std::string reason = gpucoord::gpu_problem();
    return reason.empty() ? reason : "No usable GPU: " + reason;
  };
  return {"cuda_" + name, keywords, [] { return gpucoord::make_cuda_backend(0); },
          problem,        atoms_in, true};
}

} // namespace

std::vector<Target> all_targets()
{
  std::vector<Target> targets;
  for (const std::string path : {"tiles", "points"}) {
    for (const char *set : {"baseline", "avx2", "avx512"}) targets.push_back(on_host(set, path));
    targets.push_back(on_cuda(path, "path " + path, &cuda_memory));
  }
  targets.push_back(on_cuda("mixed", "path tiles precision mixed", &cuda_memory));
  targets.push_back(on_cuda("staged", "path tiles", nullptr));
  return targets;
}

} // namespace engine_test
