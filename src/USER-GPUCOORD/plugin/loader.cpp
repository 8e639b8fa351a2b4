// gpucoordplugin.so: checks that the running LAMMPS is the one that the styles were built for, and
// only then loads them. It uses just LAMMPS's C interface, which is the same in every build.
#include "plugin/interface.h"

#include "library.h"
#include "lmptype.h"
#include "version.h"

#include <cstring>
#include <string>

#include <dlfcn.h>
#include <mpi.h> // LAMMPS's stand-in defines MPI_STUBS.

namespace {

#ifdef MPI_STUBS
constexpr bool built_with_mpi = false;
#else
constexpr bool built_with_mpi = true;
#endif

#ifdef LMP_KOKKOS
constexpr bool built_with_kokkos = true;
#else
constexpr bool built_with_kokkos = false;
#endif

#ifdef OPEN_MPI
constexpr bool built_with_open_mpi = true;
#else
constexpr bool built_with_open_mpi = false;
#endif

// Its handles are pointers, and those of MPICH and its kin are integers. The search starts at
// LAMMPS's library, since this plugin may have brought another MPI into the process.
bool runs_on_open_mpi()
{
  Dl_info lammps{};
  dladdr(reinterpret_cast<void *>(&lammps_config_has_mpi_support), &lammps);
  void *library = dlopen(lammps.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
  // A null handle, where LAMMPS is linked into the program, searches the whole process.
  const bool found = dlsym(library, "ompi_mpi_comm_world") != nullptr;
  if (library != nullptr) dlclose(library);
  return found;
}

std::string mismatch(void *lmp)
{
  const auto *version = static_cast<const char *>(lammps_extract_global(lmp, "lammps_version"));
  if (version == nullptr || std::strcmp(version, LAMMPS_VERSION) != 0)
    return std::string("it was built for LAMMPS " LAMMPS_VERSION ", and this is ") +
           (version != nullptr ? version : "older");
  if (lammps_extract_setting(lmp, "tagint") != sizeof(LAMMPS_NS::tagint) ||
      lammps_extract_setting(lmp, "bigint") != sizeof(LAMMPS_NS::bigint))
    return "it was built for other LAMMPS_SIZES";
  if ((lammps_config_has_mpi_support() != 0) != built_with_mpi)
    return built_with_mpi ? "it was built with MPI, and this LAMMPS without"
                          : "it was built without MPI, and this LAMMPS with";
  if (built_with_mpi && runs_on_open_mpi() != built_with_open_mpi)
    return built_with_open_mpi ? "it was built with Open MPI, and this LAMMPS with another MPI"
                               : "this LAMMPS has Open MPI, and it was built with another MPI";
  // The other way round, our styles are plain ones, which any KOKKOS run can have.
  if (built_with_kokkos && lammps_config_has_package("KOKKOS") == 0)
    return "it was built with KOKKOS, and this LAMMPS without";
#ifdef GPUCOORD_KOKKOS_PRECISION
  if (lammps_config_accelerator("KOKKOS", "precision", GPUCOORD_KOKKOS_PRECISION) == 0)
    return "it was built for KOKKOS_PREC=" GPUCOORD_KOKKOS_PRECISION;
#endif
  return "";
}

std::string load_styles(void *lmp, void *handle, void *register_style)
{
  Dl_info self{};
  dladdr(reinterpret_cast<void *>(&load_styles), &self);
  const std::string path = self.dli_fname;
  const std::string styles = path.substr(0, path.rfind('/') + 1) + "libgpucoord_styles.so";
  // Never closed: computes and fixes may outlive "plugin unload".
  void *library = dlopen(styles.c_str(), RTLD_NOW | RTLD_LOCAL);
  void *entry = library != nullptr ? dlsym(library, "gpucoord_register_styles") : nullptr;
  if (entry == nullptr) return dlerror();
  return reinterpret_cast<gpucoord::PluginEntry>(entry)(lmp, handle, register_style);
}

} // namespace

extern "C" void lammpsplugin_init(void *lmp, void *handle, void *register_style)
{
  std::string problem = mismatch(lmp);
  if (problem.empty()) problem = load_styles(lmp, handle, register_style);
  if (problem.empty()) return;
  // A warning, since plugins on LAMMPS_PLUGIN_PATH load into every LAMMPS that the user starts.
  constexpr int warning = 0;
  const std::string message = "The USER-GPUCOORD plugin refuses to load: " + problem +
                              ". Rebuild it with LAMMPS_BUILD_DIR set to this LAMMPS's build "
                              "folder, or LAMMPS_ROOT to the folder where it is installed";
  if (lammps_extract_setting(lmp, "world_rank") == 0) lammps_error(lmp, warning, message.c_str());
}
