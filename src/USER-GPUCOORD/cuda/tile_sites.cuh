#pragma once

#include "core/sweep.h"

namespace gpucoord {

// How sites are read and subtracted in each precision. The loads are volatile so that they stay
// where they are written, ahead of their use.
template <class Real, bool weighted> struct Precision;

template <bool weighted> struct Precision<double, weighted> {
  using Stored = Site;
  using Position = Vec3d;

  static __device__ Site load(const Sites &sites, unsigned site_bytes)
  {
    const char *address = reinterpret_cast<const char *>(sites.site) + site_bytes;
    Site site{};
    asm volatile("ld.global.nc.v2.f64 {%0, %1}, [%2];"
                 : "=d"(site.position.x), "=d"(site.position.y)
                 : "l"(address));
    if constexpr (weighted)
      asm volatile("ld.global.nc.v2.f64 {%0, %1}, [%2 + 16];"
                   : "=d"(site.position.z), "=d"(site.weight)
                   : "l"(address));
    else
      asm volatile("ld.global.nc.f64 %0, [%1 + 16];" : "=d"(site.position.z) : "l"(address));
    return site;
  }
  static __device__ Position convert(const Vec3d &shift, double /*grid_step*/) { return shift; }
  static __device__ Vec3d separation(const Position &a, const Position &b) { return a - b; }
};

template <bool weighted> struct Precision<float, weighted> {
  using Stored = GridSite;
  using Position = Vec3<std::uint32_t>;

  static __device__ GridSite load(const Sites &sites, unsigned site_bytes)
  {
    const std::size_t index = site_bytes / sizeof(Site);
    GridSite site{};
    asm volatile("ld.global.nc.v4.b32 {%0, %1, %2, %3}, [%4];"
                 : "=r"(site.position.x), "=r"(site.position.y), "=r"(site.position.z),
                   "=f"(site.weight)
                 : "l"(sites.grid_site + index));
    return site;
  }
  static __device__ Position convert(const Vec3d &shift, double grid_step)
  {
    return to_grid(shift, 1 / grid_step);
  }
  static __device__ Vec3f separation(const Position &a, const Position &b)
  {
    return as<float>(as<int>(a - b));
  }
};

} // namespace gpucoord
