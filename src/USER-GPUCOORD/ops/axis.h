// Gives each site a unit vector, from one atom to another.
//
// For the centres of molecules, the second input has those two atoms as sites, for one molecule
// after the other. For a list of sites, the second and the third input list them in the same order.
#pragma once

#include "ops/base/places.h"
#include "ops/base/site_map.h"

namespace gpucoord {

struct FormAxes : SiteMap {
  static constexpr const char *name = "form axes";
  static constexpr const char *backward_name = "axes backward";
  static constexpr bool reads_positions = true;

  const int *end;  // Two bodies for each site's own, or null for molecules,
  int ends;        // which have them in this set. It is never sorted.
  double *by_axis; // Three columns, from the way back.

  GPUCOORD_INLINE void forward(const SiteTables &tables, int slot) const
  {
    const std::ptrdiff_t count = tables.set[set].count;
    const Vec3d axis = axis_at(tables, slot);
    const double length = norm(axis);
    if (length == 0) tables.report_failure(node);
    for (int k = 0; k < 3; ++k)
      made.vector.data[k * count + slot] = length > 0 ? axis[k] / length : 0;
  }

  GPUCOORD_INLINE void backward(const SiteTables &tables, int slot, Reactions &reactions) const
  {
    const std::ptrdiff_t count = tables.set[set].count;
    const Vec3d by_unit = vector_at(made.vector.adjoint, count, slot);
    if (norm2(by_unit) == 0) return;
    const Vec3d axis = axis_at(tables, slot);
    const Vec3d gradient = by_unscaled(axis, by_unit);
    for (int k = 0; k < 3; ++k) by_axis[k * count + slot] = gradient[k];
    add_to_virial(axis, gradient, reactions.virial);
  }

  [[nodiscard]] GPUCOORD_INLINE const int *ends_of(const SiteTables &tables, int slot) const
  {
    const std::ptrdiff_t body = tables.set[set].body[slot];
    if (end != nullptr) return end + 2 * body;
    // A rank has the same molecules in both sets, and numbers their bodies in the same order.
    return tables.set[ends].member + 2 * (body - tables.set[set].member[0]);
  }

  [[nodiscard]] GPUCOORD_INLINE Vec3d axis_at(const SiteTables &tables, int slot) const
  {
    const int *own = ends_of(tables, slot);
    return tables.nearest(tables.bodies.position(own[1]) - tables.bodies.position(own[0]));
  }
};

// For one end at a time, since an atom may start one axis and end another.
struct SpreadAxes {
  static constexpr Kernel kernel = Kernel{"spread axes"}.alone();
  const FormAxes *axes;
  int which;

  GPUCOORD_INLINE void run(const PointTables &tables, int slot) const
  {
    if (tables.backward->nodes_are_engaged == 0 || !is_own_slot(tables, axes->set, slot)) return;
    const Vec3d gradient = vector_at(axes->by_axis, tables.set[axes->set].count, slot);
    tables.add_gradient(axes->ends_of(tables, slot)[which],
                        gradient * ((which == 0 ? -1 : 1) * tables.spread_factor));
  }
};

class AxisNode final : public MapNode<FormAxes> {
public:
  explicit AxisNode(const NodeSetup &setup)
      : MapNode(setup, 6, [this](Node & /*node*/, Columns &columns) { return arrange(columns); }),
        places_(*this), end_(work.backend)
  {
    failure = "the two atoms of an axis are in one place";
  }

  void plan(const Box & /*box*/) override
  {
    work.neighborhood.want_nearest_images(no_cutoff);
    if (!is_listed()) {
      inputs[1]->use_set();
      return;
    }
    places_.plan();
    for (const Node *ends : {inputs[1], inputs[2]}) {
      Places(*ends).plan();
      work.neighborhood.sets().use(ends->parts, false, Scope::all);
      if (ends->site_count[0] != site_count[0] || work.neighborhood.has_repeats(ends->parts))
        problem = "each site needs atoms of its own for its axis";
    }
  }

  void regroup() override
  {
    if (!is_listed() || !problem.empty()) return;
    places_.regroup();
    const std::vector<int> bodies[2] = {Places(*inputs[1]).all_bodies(),
                                        Places(*inputs[2]).all_bodies()};
    std::vector<int> ends;
    for (const Word place : places_.by_body())
      for (const std::vector<int> &of_end : bodies) ends.push_back(of_end.at(place));
    end_.assign(ends);
  }

  void spread() override
  {
    for (int which = 0; which < 2; ++which)
      work.backend.enqueue(SpreadAxes{map_.data(), which}, count());
  }

private:
  [[nodiscard]] bool is_listed() const { return inputs.size() == 3; }

  FormAxes arrange(Columns &columns)
  {
    array.vector = columns.take(3);
    array.width = 3;
    // Adjoints are cleared before each way back.
    return {SiteMap::of(*this), end_.data(), inputs[1]->set, columns.take(3).adjoint};
  }

  Places places_;
  Buffer<int> end_;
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
    return std::make_unique<AxisNode>(setup);
  }
};

namespace registered {
using axis = List<MapSites<FormAxes>, MapPositionsBack<FormAxes>, SpreadAxes>;
}

} // namespace gpucoord
