#include "host/engine.h"

#include "engine/backend_engine.h"
#include "host/backend.h"
#include "host/short_cut.h"

namespace gpucoord {
namespace {

class HostEngine final : public BackendEngine<HostBackend> {
public:
  using BackendEngine::BackendEngine;

  std::unique_ptr<Variable> coordination(const CoordinationSettings &settings,
                                         Communicator &ranks) const override
  {
    return with_short_cut(BackendEngine::coordination(settings, ranks), settings, ranks, *options_);
  }
};

std::vector<const HostKernels *> runnable_kernels()
{
  std::vector<const HostKernels *> kernels;
#ifdef GPUCOORD_X86_KERNELS
  if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
      __builtin_cpu_supports("avx512vl"))
    kernels.push_back(&avx512_kernels);
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
    kernels.push_back(&avx2_kernels);
#endif
  kernels.push_back(&baseline_kernels);
  return kernels;
}

} // namespace

std::vector<std::string> host_instruction_sets()
{
  std::vector<std::string> names;
  for (const HostKernels *kernels : runnable_kernels()) names.emplace_back(kernels->name);
  return names;
}

std::unique_ptr<Engine> make_host_engine(const std::string &instruction_set)
{
  for (const HostKernels *kernels : runnable_kernels())
    if (instruction_set.empty() || instruction_set == kernels->name)
      return std::make_unique<HostEngine>(kernels);
  throw Failure("this CPU can't run the instruction set " + instruction_set);
}

} // namespace gpucoord
