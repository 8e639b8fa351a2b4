#include "graph/backends.h"

namespace gpucoord {

bool has_kokkos_backend() { return false; }

std::unique_ptr<Backend> make_kokkos_backend(bool /*like_a_gpu*/)
{
  throw Failure("USER-GPUCOORD was built without its Kokkos backend");
}

} // namespace gpucoord
