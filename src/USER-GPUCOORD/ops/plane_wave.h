// Gives each of N sites the vector sqrt(N) (cos, sin) of its phase in a wave that fits the box. The
// length of their mean is the structure factor's root. No strain of the box changes it.
#pragma once

#include "ops/base/site_map.h"

#include <array>

namespace gpucoord {

struct FormPhases : SiteMap {
  static constexpr const char *name = "form phases";
  static constexpr const char *backward_name = "phases backward";
  static constexpr bool reads_positions = true;

  Vec3d periods;
  double amplitude;
  Vec3d *gradient;

  GPUCOORD_INLINE void forward(const SiteTables &tables, int slot) const
  {
    const double phase =
        dot(wave_vector(tables), tables.bodies.position(tables.set[set].body[slot]));
    made.vector.data[slot] = amplitude * std::cos(phase);
    made.vector.data[tables.set[set].count + slot] = amplitude * std::sin(phase);
  }

  GPUCOORD_INLINE void backward(const SiteTables &tables, int slot, Reactions & /*none*/) const
  {
    const int sine = tables.set[set].count + slot;
    const Numbers &own = made.vector;
    gradient[slot] += wave_vector(tables) *
                      (own.adjoint[sine] * own.data[slot] - own.adjoint[slot] * own.data[sine]);
  }

  [[nodiscard]] GPUCOORD_INLINE Vec3d wave_vector(const SiteTables &tables) const
  {
    const Vec3d *edge = tables.edge;
    const Vec3d normal = cross(edge[1], edge[2]);
    return (normal * periods.x + cross(edge[2], edge[0]) * periods.y +
            cross(edge[0], edge[1]) * periods.z) *
           (6.283185307179586 / dot(edge[0], normal));
  }
};

struct PlaneWave {
  std::array<int, 3> periods; // Along each edge of the box.

  [[nodiscard]] auto tied() const { return periods; }

  static void describe(Traits &made, const InputTraits & /*inputs*/)
  {
    made.vector_width = 2;
    made.values_have_slope = made.has_axes = true;
  }

  [[nodiscard]] std::string words(const InputNames &inputs) const
  {
    std::string text = "the wave";
    for (const int count : periods) text += " " + std::to_string(count);
    return text + " on " + inputs[0];
  }

  [[nodiscard]] std::unique_ptr<Node> make_node(const NodeSetup &setup) const
  {
    return make_map<FormPhases>(setup, 2, [this](Node &node, Columns &columns) {
      node.array.vector = columns.take(2);
      node.array.width = 2;
      return FormPhases{SiteMap::of(node),
                        as<double>(Vec3<int>{periods[0], periods[1], periods[2]}),
                        std::sqrt(node.site_count[0]), node.work.gradient.at(node.set)};
    });
  }
};

namespace registered {
using plane_wave = List<MapSites<FormPhases>, MapPositionsBack<FormPhases>>;
}

} // namespace gpucoord
