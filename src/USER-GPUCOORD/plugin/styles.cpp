// Registers the styles with a running LAMMPS, once the loader has checked it.
#include "compute_gpucoord.h"
#include "compute_gpucoord_cluster.h"
#include "compute_gpucoord_combine.h"
#include "compute_gpucoord_distance.h"
#include "compute_gpucoord_environment.h"
#include "compute_gpucoord_fccubic.h"
#include "compute_gpucoord_local.h"
#include "compute_gpucoord_steinhardt.h"
#include "fix_gpucoord.h"
#include "plugin/interface.h"

#include "comm.h"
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
  add("compute", "gpucoord", create<ComputeGpucoord>);
  add("compute", "gpucoord/distance", create<ComputeGpucoordDistance>);
  add("compute", "gpucoord/combine", create<ComputeGpucoordCombine>);
  add("compute", "gpucoord/steinhardt", create<ComputeGpucoordSteinhardt>);
  add("compute", "gpucoord/local", create<ComputeGpucoordLocal>);
  add("compute", "gpucoord/environment", create<ComputeGpucoordEnvironment>);
  add("compute", "gpucoord/fccubic", create<ComputeGpucoordFccubic>);
  add("compute", "gpucoord/cluster", create<ComputeGpucoordCluster>);
  add("fix", "gpucoord", create<FixGpucoord>);
#ifdef GPUCOORD_INSTALLED_LAMMPS
  auto *lammps = static_cast<LAMMPS *>(lmp);
  if (lammps->comm->me == 0)
    utils::logmesg(lammps, "USER-GPUCOORD was built without LAMMPS's sources, so it does without "
                           "LAMMPS's bins, KOKKOS, Colvars, rRESPA, custom switching functions, "
                           "and biases on a point under fix npt or nph\n");
#endif
}
