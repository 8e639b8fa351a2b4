// Registers the styles with a running LAMMPS, once the loader has checked it.
#include "compute_gpucoord.h"
#include "fix_gpucoord.h"
#include "gpucoord_check.h"
#include "plugin/interface.h"

#include "comm.h"
#include "input/styles.h"
#include "lammps/atom_access.h"
#include "plugin/layout.h"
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

extern "C" const char *gpucoord_register_styles(void *lmp, void *handle, void *register_style)
{
  auto *lammps = static_cast<LAMMPS *>(lmp);
  if (const std::string name = gpucoord::class_with_other_layout(lammps); !name.empty())
    return lasting("this LAMMPS's class " + name +
                   " differs from that of the headers that it was built with");

  const auto add = [&](const char *kind, const std::string &name, gpucoord::StyleFactory creator) {
#ifdef LMP_KOKKOS
    const auto suffixes = {"", "/kk", "/kk/device", "/kk/host"};
#else
    const auto suffixes = {""};
#endif
    for (const char *suffix : suffixes) {
      const char *info = lasting(kind + (" " + name) + suffix);
      gpucoord::PluginStyle style{
          LAMMPS_VERSION, kind, lasting(name + suffix), info, "USER-GPUCOORD", {creator}, handle};
      reinterpret_cast<gpucoord::RegisterStyle>(register_style)(&style, lmp);
    }
  };
  for (const gpucoord::ColvarStyle &style : gpucoord::colvar_styles)
    add("compute", style.name, create<ComputeGpucoord>);
  for (const char *name : {"gpucoord/combine", "gpucoord/label"})
    add("compute", name, create<ComputeGpucoord>);
  add("fix", "gpucoord", create<FixGpucoord>);

  gpucoord::PluginStyle check{
      LAMMPS_VERSION, "command", "gpucoord/check", "command gpucoord/check", "USER-GPUCOORD", {},
      handle};
  check.create.command = [](void *owner) -> void * {
    return new GpucoordCheck(static_cast<LAMMPS *>(owner));
  };
  reinterpret_cast<gpucoord::RegisterStyle>(register_style)(&check, lmp);

  if (lammps->comm->me != 0) return "";
  if (gpucoord::AtomAccess::is_synced_by_lammps(lammps))
    utils::logmesg(lammps, "USER-GPUCOORD was built without Kokkos, so it works on the host's copy "
                           "of the atoms, as fix plumed does\n");
#ifdef GPUCOORD_WITHOUT_SOURCES
  utils::logmesg(lammps, "USER-GPUCOORD was built without LAMMPS's sources, so it does without "
                         "Colvars, custom switching functions, gpucoord/pair and gpucoord/map\n");
#endif
  return "";
}
