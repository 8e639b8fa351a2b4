// PLUMED's way with the weights of central sites: they become 1, unless the site is absent, and may
// multiply the values instead.
#pragma once

#include "ops/base/site_map.h"

namespace gpucoord {

struct MarkPresence : SiteMap {
  static constexpr const char *name = "mark presence";

  bool scales_values;

  GPUCOORD_INLINE void forward(const SiteTables & /*tables*/, int slot) const
  {
    const double weight = source.presence(slot);
    made.weight.data[slot] = weight == 0 ? 0 : 1;
    if (scales_values) made.value.data[slot] = weight * source.value[slot];
  }

  GPUCOORD_INLINE void backward(const SiteTables & /*tables*/, int slot) const
  {
    if (!scales_values) return;
    const double adjoint = made.value.adjoint[slot];
    source.value.add_adjoint(slot, adjoint * source.presence(slot));
    source.weight.add_adjoint(slot, adjoint * source.value[slot]);
  }
};

struct Presence {
  bool scales_values;

  [[nodiscard]] auto tied() const { return scales_values; }

  void describe(Traits &made, const InputTraits & /*inputs*/) const
  {
    if (scales_values) made.vector_width = 0;
  }

  [[nodiscard]] std::string words(const InputNames &inputs) const
  {
    return inputs[0] + (scales_values ? " times its weights" : " with weights of 0 or 1");
  }

  [[nodiscard]] std::unique_ptr<Node> make_node(const NodeSetup &setup) const
  {
    return make_map<MarkPresence>(setup, scales_values ? 2 : 1,
                                  [this](Node &node, Columns &columns) {
                                    node.array.weight = {columns.take(1).data};
                                    if (scales_values)
                                      node.array = {columns.take(1), node.array.weight, {}};
                                    return MarkPresence{SiteMap::of(node), scales_values};
                                  });
  }
};

namespace registered {
using presence = List<MapSites<MarkPresence>>;
}

} // namespace gpucoord
