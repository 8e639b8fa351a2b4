// The engine suite's targets on Kokkos's default space. On a CPU, all but the first two work like a
// GPU, in teams of two threads.
#include "device/kokkos/launch.h"
#include "engine/harness.h"
#include "graph/backends.h"

namespace engine_test {
namespace {

using gpucoord::kokkos::is_gpu;
using gpucoord::kokkos::Space;
using Memory = Space::memory_space;

template <class To, class From> void copy(void *to, const void *from, std::size_t bytes)
{
  Kokkos::deep_copy(Kokkos::View<char *, To>(static_cast<char *>(to), bytes),
                    Kokkos::View<const char *, From>(static_cast<const char *>(from), bytes));
}

void *copy_of(const void *from, std::size_t bytes)
{
  void *memory = Kokkos::kokkos_malloc<Memory>("atoms", bytes);
  copy<Memory, Kokkos::HostSpace>(memory, from, bytes);
  return memory;
}

constexpr DeviceMemory kokkos_memory{copy_of, copy<Kokkos::HostSpace, Memory>,
                                     Kokkos::kokkos_free<Memory>};

Target on_kokkos(const std::string &name, const std::string &keywords, bool in_teams,
                 const DeviceMemory *atoms_in = &kokkos_memory)
{
  const auto problem = [in_teams] {
    if (in_teams) return Space().concurrency() < 2 ? "Kokkos has too few threads for a team" : "";
    return is_gpu ? "A GPU has no teams of one" : "";
  };
  return {
      "kokkos_" + name, keywords, [in_teams] { return gpucoord::make_kokkos_backend(in_teams); },
      problem,          atoms_in, is_gpu};
}

} // namespace

std::vector<Target> all_targets()
{
  return {on_kokkos("solo_tiles", "path tiles", false),
          on_kokkos("solo_points", "path points", false),
          on_kokkos("tiles", "path tiles", true),
          on_kokkos("points", "path points", true),
          on_kokkos("mixed", "path tiles precision mixed", true),
          on_kokkos("staged", "path tiles", true, nullptr)};
}

} // namespace engine_test

int main(int argc, char **argv)
{
  const Kokkos::ScopeGuard kokkos(argc, argv);
  testing::InitGoogleTest(&argc, argv);
  return RUN_ALL_TESTS();
}
