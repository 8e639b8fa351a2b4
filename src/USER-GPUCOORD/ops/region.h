// Multiplies the weights by a smooth count of where each site is. Its second input is the one site
// that it is measured from, in the nearest image. A third input has the axes of a frame.
#pragma once

#include "kernels/bond_evaluator.h"
#include "ops/base/site_map.h"
#include "ops/base/smooth_count.h"

#include <optional>

namespace gpucoord {

struct WeighByRegion : SiteMap {
  static constexpr const char *name = "weigh by region";
  static constexpr const char *backward_name = "region backward";
  static constexpr bool reads_positions = true;

  int origin; // A set.
  bool outside;
  Vec3d *gradient;
  Vec3d span;
  Numbers axes{};
  bool is_bounded[4]{};
  Reduction bound[4]{};

  GPUCOORD_INLINE void forward(const SiteTables &tables, int slot) const
  {
    made.weight.data[slot] =
        source.weight[slot] * share(in_frame(tables, slot, offset_of(tables, slot))).value;
  }

  GPUCOORD_INLINE void backward(const SiteTables &tables, int slot, Reactions &reactions) const
  {
    const double adjoint = made.weight.adjoint[slot];
    if (adjoint == 0) return;
    const Vec3d offset = offset_of(tables, slot);
    const Projection<double> inside = share(in_frame(tables, slot, offset));
    Vec3d own = inside.gradient * (adjoint * source.weight[slot]);
    if (axes.data != nullptr) {
      const std::ptrdiff_t count = tables.set[set].count;
      const Vec3d by_coordinate = own;
      own = {};
      for (int k = 0; k < 3; ++k) {
        own += vector_at(axes.data + 3 * k * count, count, slot) * by_coordinate[k];
        for (int c = 0; c < 3; ++c)
          axes.adjoint[(3 * k + c) * count + slot] += by_coordinate[k] * offset[c];
      }
    }
    source.weight.add_adjoint(slot, adjoint * inside.value);
    gradient[slot] += own;
    reactions.on_origin -= own;
    add_to_virial(offset, own, reactions.virial);
  }

  [[nodiscard]] GPUCOORD_INLINE Vec3d offset_of(const SiteTables &tables, int slot) const
  {
    return tables.nearest(tables.bodies.position(tables.set[set].body[slot]) -
                          tables.bodies.position(tables.set[origin].member[0]));
  }

  [[nodiscard]] GPUCOORD_INLINE Vec3d in_frame(const SiteTables &tables, int slot,
                                               const Vec3d &offset) const
  {
    if (axes.data == nullptr) return offset;
    const std::ptrdiff_t count = tables.set[set].count;
    const auto along = [&](int k) {
      return dot(vector_at(axes.data + 3 * k * count, count, slot), offset);
    };
    return {along(0), along(1), along(2)};
  }

  [[nodiscard]] GPUCOORD_INLINE Projection<double> share(const Vec3d &offset) const
  {
    const Vec3d radial = offset * span;
    const double distance = norm(radial);
    Projection<double> inside{1, {}};
    GPUCOORD_ROLLED
    for (int k = 0; k < 4; ++k) {
      if (!is_bounded[k]) continue;
      const ValueAndSlope<double> count = smooth_count(bound[k], k < 3 ? offset[k] : distance);
      const Vec3d along = k < 3 ? unit_vector(k) : radial * (distance > 0 ? 1 / distance : 0);
      inside = {inside.value * count.value,
                inside.gradient * count.value + along * (inside.value * count.slope)};
    }
    return outside ? Projection<double>{1 - inside.value, inside.gradient * -1.0} : inside;
  }
};

class RegionNode final : public MapNode<WeighByRegion> {
public:
  using MapNode::MapNode;

  void plan(const Box & /*box*/) override
  {
    const Node &origin = *inputs[1];
    work.neighborhood.want_nearest_images(no_cutoff);
    other_sets = {work.neighborhood.sets().use(origin.parts, false, Scope::all)};
    if (origin.problem.empty() && origin.site_count[0] != 1)
      problem =
          "a region needs one site as its origin, but has " + format_number(origin.site_count[0]);
  }

  void backward(const Request &request) override
  {
    MapNode::backward(request);
    add_reactions(virial_size, 3, &work.gradient.at(other_sets[0])->x);
  }
};

struct Region {
  std::array<std::optional<Reduction>, 4> bound; // On x, y, z and the distance.
  bool outside = false;
  Vec3d span{1, 1, 1}; // The distance leaves out an axis that has a zero here, as in a cylinder.

  [[nodiscard]] auto tied() const
  {
    const auto of = [&](int k) {
      return std::tuple(bound[k].has_value(), bound[k].value_or(Reduction{}).tied());
    };
    return std::tuple(of(0), of(1), of(2), of(3), outside, span.x, span.y, span.z);
  }

  [[nodiscard]] bool is_sphere() const
  {
    return !bound[0] && !bound[1] && !bound[2] && norm2(span) == 3;
  }

  void describe(Traits &made, const InputTraits &inputs) const
  {
    made.has_weights = true;
    made.has_axes = made.has_axes || (inputs.size() < 3 && !is_sphere());
    for (const std::optional<Reduction> &count : bound) {
      if (!count) continue;
      require_count(*count);
      if (!count->is_step()) made.weights_have_slope = true;
    }
  }

  [[nodiscard]] std::string words(const InputNames &inputs) const
  {
    std::string text =
        inputs[0] + (outside ? " outside" : " inside") + " the region round " + inputs[1];
    for (std::size_t k = 0; k < bound.size(); ++k)
      if (const auto &count = bound[k])
        text += std::string(", ") + "xyzr"[k] +
                (k == 3 && norm2(span) != 3 ? " from the axis " : " ") + count->words();
    return text;
  }

  [[nodiscard]] std::unique_ptr<Node> make_node(const NodeSetup &setup) const
  {
    return std::make_unique<RegionNode>(setup, 1, [this](Node &node, Columns &columns) {
      node.array.weight = columns.take(1);
      WeighByRegion map{SiteMap::of(node), node.other_sets[0], outside,
                        node.work.gradient.at(node.set), span};
      if (node.inputs.size() > 2) map.axes = node.inputs[2]->array.vector;
      for (std::size_t k = 0; k < bound.size(); ++k) {
        map.is_bounded[k] = bound[k].has_value();
        map.bound[k] = node.work.formulas.for_kernels(bound[k].value_or(Reduction{}));
      }
      return map;
    });
  }
};

namespace registered {
using region = List<MapSites<WeighByRegion>, MapPositionsBack<WeighByRegion>>;
}

} // namespace gpucoord
