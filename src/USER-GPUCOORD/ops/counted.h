// Replaces each value by a smooth count of it. The sites keep their weights.
#pragma once

#include "ops/base/site_map.h"
#include "ops/base/smooth_count.h"

namespace gpucoord {

struct CountValues : SiteMap {
  static constexpr const char *name = "count values";

  Reduction bound;

  GPUCOORD_INLINE void forward(const SiteTables & /*tables*/, int slot) const
  {
    // A threshold might hide a number that is undefined.
    made.value.data[slot] = smooth_count(bound, source.value[slot]).value + 0 * source.value[slot];
  }

  GPUCOORD_INLINE void backward(const SiteTables & /*tables*/, int slot) const
  {
    const double slope = smooth_count(bound, source.value[slot]).slope;
    source.value.add_adjoint(slot, made.value.adjoint[slot] * slope);
  }
};

struct Counted {
  Reduction bound; // lessthan, morethan or between.

  [[nodiscard]] auto tied() const { return bound.tied(); }

  void describe(Traits &made, const InputTraits & /*inputs*/) const
  {
    require_count(bound);
    made.vector_width = 0;
    made.values_have_slope = made.values_have_slope && !bound.is_step();
  }

  [[nodiscard]] std::string words(const InputNames &inputs) const
  {
    return inputs[0] + " " + bound.words();
  }

  [[nodiscard]] std::unique_ptr<Node> make_node(const NodeSetup &setup) const
  {
    return make_map<CountValues>(setup, 1, [this](Node &node, Columns &columns) {
      node.array = {columns.take(1), node.array.weight, {}};
      return CountValues{SiteMap::of(node), node.work.formulas.for_kernels(bound)};
    });
  }
};

namespace registered {
using counted = List<MapSites<CountValues>>;
}

} // namespace gpucoord
