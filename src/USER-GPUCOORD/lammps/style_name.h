#pragma once

#include "lammps.h"

#include <string>

namespace gpucoord {

inline std::string without_kk(const std::string &style)
{
  return style.substr(0, style.find("/kk"));
}

// Whether a style was named with /kk or /kk/device.
inline bool asks_for_device(const LAMMPS_NS::LAMMPS *lmp, const std::string &style)
{
  return lmp->kokkos != nullptr && style != without_kk(style) &&
         style.find("/kk/host") == std::string::npos;
}

} // namespace gpucoord
