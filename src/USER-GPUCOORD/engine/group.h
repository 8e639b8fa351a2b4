// One side of a variable: its members among the owned atoms, and their packed copies.
#pragma once

#include "engine/buffer.h"
#include "engine/group_jobs.h"

namespace gpucoord {

// Its buffers go by slot: the owned members first, then the tile path's halo.
template <class Backend> struct Group {
  GroupSettings settings;
  int owned = 0;
  double total = 0;  // Members on all ranks.
  double weight = 0; // Of each site, until a reduction sets another.
  double total_mass = 0;
  Vec3d centre{};
  double grid_step = 0;  // Zero in double precision.
  bool has_halo = false; // A halo is sent in double, whatever the precision.

  Buffer<int, Backend> atom;
  Buffer<Site, Backend> site;
  Buffer<GridSite, Backend> grid_site;
  Buffer<Label, Backend> label;
  Buffer<Anchor, Backend> anchor;
  Buffer<double, Backend> mass, gradient, counts;

  Group(Backend &b, GroupSettings group_settings)
      : settings(std::move(group_settings)), atom(b), site(b), grid_site(b), label(b), anchor(b),
        mass(b), gradient(b), counts(b)
  {
  }

  [[nodiscard]] bool is_atoms() const { return settings.role == Role::atoms; }

  // A centre or a point is one site, of which every rank has a copy.
  [[nodiscard]] int own_sites() const { return is_atoms() ? owned : 1; }
  [[nodiscard]] double total_sites() const { return is_atoms() ? total : 1; }

  [[nodiscard]] Sites sites(int count) const
  {
    return {count, site.data(), grid_site.data(), label.data()};
  }

  [[nodiscard]] SiteWriter writer() const
  {
    if (grid_step == 0) return {site.data(), nullptr, 0};
    return {has_halo ? site.data() : nullptr, grid_site.data(), 1 / grid_step};
  }

  double *output(Pass pass)
  {
    const std::size_t size = static_cast<std::size_t>(own_sites()) * output_width(pass);
    return (pass == Pass::counts ? counts : gradient).reserve(size);
  }
};

} // namespace gpucoord
