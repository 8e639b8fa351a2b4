// The engine benchmark with the Kokkos backend, to compare that with the CUDA engine.
#include "benchmarks/workload.h"

#include <Kokkos_Core.hpp>

int main(int argc, char **argv)
{
  const Kokkos::ScopeGuard kokkos(argc, argv);
  return gpucoord::benchmark::run_workloads();
}
