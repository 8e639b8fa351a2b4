#pragma once

#include "kernels/sweep.h"

namespace gpucoord {

// How sites are read and subtracted in each precision. The loads are volatile so that they stay
// where they are written, ahead of their use.
template <class Real> struct Precision;

template <> struct Precision<double> {
  using Position = Vec3d;

  static __device__ Position load(const SweptSites &sites, unsigned site_bytes)
  {
    const char *address = reinterpret_cast<const char *>(sites.site) + site_bytes;
    Position p{};
    asm volatile("ld.global.nc.v2.f64 {%0, %1}, [%2];" : "=d"(p.x), "=d"(p.y) : "l"(address));
    asm volatile("ld.global.nc.f64 %0, [%1 + 16];" : "=d"(p.z) : "l"(address));
    return p;
  }
  static __device__ Position convert(const Vec3d &shift, double /*grid_step*/) { return shift; }
  static __device__ Vec3d separation(const Position &a, const Position &b) { return a - b; }
};

template <> struct Precision<float> {
  using Position = Vec3<std::uint32_t>;

  static __device__ Position load(const SweptSites &sites, unsigned site_bytes)
  {
    const std::size_t slot = site_bytes / sizeof(Site);
    GridSite site{};
    asm volatile("ld.global.nc.v4.b32 {%0, %1, %2, %3}, [%4];"
                 : "=r"(site.position.x), "=r"(site.position.y), "=r"(site.position.z),
                   "=r"(site.padding)
                 : "l"(sites.grid_site + slot));
    return site.position;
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

template <class Real, bool weighted> struct TileSite {
  typename Precision<Real>::Position position;
  double weight;

  static __device__ TileSite load(const SweptSites &sites, unsigned site_bytes)
  {
    const std::size_t slot = site_bytes / sizeof(Site);
    TileSite site{Precision<Real>::load(sites, site_bytes), sites.common_weight};
    if (weighted && sites.weight != nullptr)
      asm volatile("ld.global.nc.f64 %0, [%1];" : "=d"(site.weight) : "l"(sites.weight + slot));
    return site;
  }
};

} // namespace gpucoord
