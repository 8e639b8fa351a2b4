// Multiplies the weights by a smooth count of the second input's values, on the same sites.
#pragma once

#include "ops/base/site_map.h"
#include "ops/base/smooth_count.h"

namespace gpucoord {

struct FilterSites : SiteMap {
  static constexpr const char *name = "filter sites";

  Numbers judge;
  Reduction bound;

  GPUCOORD_INLINE void forward(const SiteTables & /*tables*/, int slot) const
  {
    // A threshold might hide a number that is undefined.
    made.weight.data[slot] =
        source.weight[slot] * smooth_count(bound, judge[slot]).value + 0 * judge[slot];
  }

  GPUCOORD_INLINE void backward(const SiteTables & /*tables*/, int slot) const
  {
    const ValueAndSlope<double> count = smooth_count(bound, judge[slot]);
    const double adjoint = made.weight.adjoint[slot];
    source.weight.add_adjoint(slot, adjoint * count.value);
    judge.add_adjoint(slot, adjoint * source.weight[slot] * count.slope);
  }
};

struct Filter {
  Reduction bound; // lessthan, morethan or between.

  [[nodiscard]] auto tied() const { return bound.tied(); }

  void describe(Traits &made, const InputTraits &inputs) const
  {
    require_count(bound);
    require_same_sites(inputs, "a filter must have the same sites as what it weights");
    made.has_weights = true;
    if (!bound.is_step() && inputs[1].values_have_slope) made.weights_have_slope = true;
  }

  [[nodiscard]] std::string words(const InputNames &inputs) const
  {
    return inputs[0] + " weighted by " + inputs[1] + " " + bound.words();
  }

  [[nodiscard]] std::unique_ptr<Node> make_node(const NodeSetup &setup) const
  {
    return make_map<FilterSites>(setup, 1, [this](Node &node, Columns &columns) {
      node.array.weight = columns.take(1);
      return FilterSites{SiteMap::of(node), node.inputs[1]->array.value,
                         node.work.formulas.for_kernels(bound)};
    });
  }
};

namespace registered {
using filter = List<MapSites<FilterSites>>;
}

} // namespace gpucoord
