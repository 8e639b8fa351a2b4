// Gives each centre of a molecule a unit vector, from one of the molecule's atoms to another. Its
// second input has those two atoms as sites, for one molecule after the other.
#pragma once

#include "ops/base/site_map.h"

namespace gpucoord {

struct FormAxes : SiteMap {
  static constexpr const char *name = "form axes";
  static constexpr const char *backward_name = "axes backward";
  static constexpr bool reads_positions = true;

  int ends; // A set, which is never sorted.
  Vec3d *gradient;

  GPUCOORD_INLINE void forward(const SiteTables &tables, int slot) const
  {
    const std::ptrdiff_t count = tables.set[set].count;
    const Vec3d axis = axis_at(tables, first_end(tables, slot));
    const double length = norm(axis);
    if (length == 0) tables.report_failure(node);
    for (int k = 0; k < 3; ++k)
      made.vector.data[k * count + slot] = length > 0 ? axis[k] / length : 0;
  }

  GPUCOORD_INLINE void backward(const SiteTables &tables, int slot, Reactions &reactions) const
  {
    const std::ptrdiff_t count = tables.set[set].count;
    const double *adjoint = made.vector.adjoint + slot;
    const Vec3d by_unit{adjoint[0], adjoint[count], adjoint[2 * count]};
    if (norm2(by_unit) == 0) return;
    const int first = first_end(tables, slot);
    const Vec3d axis = axis_at(tables, first);
    const Vec3d by_axis = (by_unit - axis * (dot(axis, by_unit) / norm2(axis))) * (1 / norm(axis));
    gradient[first] -= by_axis;
    gradient[first + 1] += by_axis;
    add_to_virial(axis, by_axis, reactions.virial);
  }

  // A rank has the same molecules in both sets, and numbers their bodies in the same order.
  [[nodiscard]] GPUCOORD_INLINE int first_end(const SiteTables &tables, int slot) const
  {
    return 2 * (tables.set[set].body[slot] - tables.set[set].member[0]);
  }

  [[nodiscard]] GPUCOORD_INLINE Vec3d axis_at(const SiteTables &tables, int first) const
  {
    const int *end = tables.set[ends].member + first;
    return tables.nearest(tables.bodies.position(end[1]) - tables.bodies.position(end[0]));
  }
};

class AxisNode final : public MapNode<FormAxes> {
public:
  using MapNode::MapNode;

  void plan(const Box & /*box*/) override
  {
    work.neighborhood.want_nearest_images(no_cutoff);
    other_sets = {inputs[1]->use_set()};
    failure = "the two atoms of an axis are in one place";
  }
};

struct Axis {
  static auto tied() { return 0; }

  static void describe(Traits &made, const InputTraits & /*inputs*/)
  {
    made.vector_width = 3;
    made.values_have_slope = true;
  }

  static std::string words(const InputNames &inputs) { return "the axes of " + inputs[0]; }

  static std::unique_ptr<Node> make_node(const NodeSetup &setup)
  {
    return std::make_unique<AxisNode>(setup, 3, [](Node &node, Columns &columns) {
      node.array.vector = columns.take(3);
      node.array.width = 3;
      return FormAxes{SiteMap::of(node), node.other_sets[0],
                      node.work.gradient.at(node.other_sets[0])};
    });
  }
};

namespace registered {
using axis = List<MapSites<FormAxes>, MapPositionsBack<FormAxes>>;
}

} // namespace gpucoord
