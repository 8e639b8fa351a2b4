// Gives each site the three axes of a frame as its vector, for the operations that measure
// directions in that frame. The second input has the axes as three points.
#pragma once

#include "ops/base/site_map.h"
#include "ops/base/turned.h"

namespace gpucoord {

struct CopyFrameAxes : SiteMap {
  static constexpr const char *name = "copy frame axes";

  int axes; // A set, which is never sorted.

  GPUCOORD_INLINE void forward(const SiteTables &tables, int slot) const
  {
    const std::ptrdiff_t count = tables.set[set].count;
    for (int k = 0; k < frame_width; ++k) {
      const Vec3d axis =
          tables.bodies.position(tables.set[axes].member[k / 3]) + tables.bodies.origin;
      made.vector.data[k * count + slot] = axis[k % 3];
    }
  }

  static GPUCOORD_INLINE void backward(const SiteTables & /*tables*/, int /*slot*/) {}
};

class FrameAxesNode final : public MapNode<CopyFrameAxes> {
public:
  explicit FrameAxesNode(const NodeSetup &setup)
      : MapNode(setup, frame_width,
                [this](Node & /*node*/, Columns &columns) { return arrange(columns); }),
        parts_(work.backend)
  {
  }

  void plan(const Box & /*box*/) override
  {
    other_sets = {work.neighborhood.sets().use(inputs[1]->parts, false, Scope::all)};
  }

  void backward(const Request & /*request*/) override
  {
    add_up_columns({array.vector.adjoint, nullptr, frame_width, false, set}, parts_,
                   &work.gradient.at(other_sets[0])->x);
  }

private:
  CopyFrameAxes arrange(Columns &columns)
  {
    array.vector = columns.take(frame_width);
    array.width = frame_width;
    return {SiteMap::of(*this), other_sets[0]};
  }

  Buffer<double> parts_;
};

struct FrameAxes {
  static auto tied() { return 0; }

  static void describe(Traits &made, const InputTraits & /*inputs*/)
  {
    made.vector_width = frame_width;
  }

  static std::string words(const InputNames &inputs) { return inputs[0] + " in a turned frame"; }

  static std::unique_ptr<Node> make_node(const NodeSetup &setup)
  {
    return std::make_unique<FrameAxesNode>(setup);
  }
};

namespace registered {
using frame_axes = List<MapSites<CopyFrameAxes>>;
}

} // namespace gpucoord
