// Registers the styles with a running LAMMPS, once the loader has checked it.
#include "compute_gpucoord.h"
#include "fix_gpucoord.h"
#include "plugin/interface.h"

#include "comm.h"
#include "input/styles.h"
#include "version.h"

#include <set>
#include <string>

namespace {

using namespace LAMMPS_NS;

template <class Style> void *create(void *lmp, int narg, char **arg)
{
  return new Style(static_cast<LAMMPS *>(lmp), narg, arg);
}

// LAMMPS keeps the pointer.
const char *lasting(const std::string &name)
{
  static std::set<std::string> names;
  return names.insert(name).first->c_str();
}

} // namespace

extern "C" void gpucoord_register_styles(void *lmp, void *handle, void *register_style)
{
  const auto add = [&](const char *kind, const std::string &name, gpucoord::StyleFactory creator) {
#ifdef LMP_KOKKOS
    const auto suffixes = {"", "/kk", "/kk/device", "/kk/host"};
#else
    const auto suffixes = {""};
#endif
    for (const char *suffix : suffixes) {
      const char *info = lasting(kind + (" " + name) + suffix);
      gpucoord::PluginStyle style{
          LAMMPS_VERSION, kind, lasting(name + suffix), info, "USER-GPUCOORD", creator, handle};
      reinterpret_cast<gpucoord::RegisterStyle>(register_style)(&style, lmp);
    }
  };
  for (const gpucoord::ColvarStyle &style : gpucoord::colvar_styles)
    add("compute", style.name, create<ComputeGpucoord>);
  for (const char *name : {"gpucoord/combine", "gpucoord/label"})
    add("compute", name, create<ComputeGpucoord>);
  add("fix", "gpucoord", create<FixGpucoord>);
#ifdef GPUCOORD_INSTALLED_LAMMPS
  auto *lammps = static_cast<LAMMPS *>(lmp);
  if (lammps->comm->me == 0)
    utils::logmesg(lammps, "USER-GPUCOORD was built without LAMMPS's sources, so it does without "
                           "LAMMPS's bins, KOKKOS, Colvars, rRESPA, custom switching functions, "
                           "gpucoord/pair and gpucoord/map, "
                           "and biases on a point under fix npt or nph\n");
#endif
}
