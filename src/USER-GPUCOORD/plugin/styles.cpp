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

#include "lammpsplugin.h"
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
  const auto add = [&](const char *kind, const std::string &name, lammpsplugin_factory2 *creator) {
#ifdef LMP_KOKKOS
    const auto suffixes = {"", "/kk", "/kk/device", "/kk/host"};
#else
    const auto suffixes = {""};
#endif
    for (const char *suffix : suffixes) {
      const char *info = lasting(kind + (" " + name) + suffix);
      lammpsplugin_t plugin{LAMMPS_VERSION, kind, lasting(name + suffix), info, "USER-GPUCOORD", {},
                            handle};
      plugin.creator.v2 = creator;
      reinterpret_cast<lammpsplugin_regfunc>(register_style)(&plugin, lmp);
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
}
