// The C interface through which LAMMPS takes a plugin's styles. LAMMPS doesn't install its own
// declaration, which is the same in all the releases that we support.
#pragma once

#include <cstddef>

#if __has_include("lammpsplugin.h")
#include "lammpsplugin.h"
#endif

namespace gpucoord {

using StyleFactory = void *(*)(void *lmp, int narg, char **arg);

struct PluginStyle {
  const char *lammps_version;
  const char *kind;
  const char *name;
  const char *description;
  const char *author;
  union {
    StyleFactory style;
    void *(*command)(void *lmp);
  } create;
  void *library;
};

using RegisterStyle = void (*)(PluginStyle *style, void *lmp);
// Returns why it has registered nothing, or an empty text.
using PluginEntry = const char *(*)(void *lmp, void *library, void *register_style);

#if __has_include("lammpsplugin.h")
static_assert(sizeof(PluginStyle) == sizeof(lammpsplugin_t) &&
              offsetof(PluginStyle, lammps_version) == offsetof(lammpsplugin_t, version) &&
              offsetof(PluginStyle, kind) == offsetof(lammpsplugin_t, style) &&
              offsetof(PluginStyle, name) == offsetof(lammpsplugin_t, name) &&
              offsetof(PluginStyle, description) == offsetof(lammpsplugin_t, info) &&
              offsetof(PluginStyle, author) == offsetof(lammpsplugin_t, author) &&
              offsetof(PluginStyle, create) == offsetof(lammpsplugin_t, creator) &&
              offsetof(PluginStyle, library) == offsetof(lammpsplugin_t, handle));
#endif

} // namespace gpucoord
