// Scales the vectors to a length of 1.
#pragma once

#include "kernels/bond_evaluator.h"
#include "ops/base/site_map.h"

namespace gpucoord {

struct NormaliseVectors : SiteMap {
  static constexpr const char *name = "normalise vectors";

  GPUCOORD_INLINE void forward(const SiteTables &tables, int slot) const
  {
    const double factor = inverse_length(tables, slot);
    for_each_component(tables, slot, [&](std::ptrdiff_t k) GPUCOORD_LAMBDA {
      made.vector.data[k] = source.vector.data[k] * factor;
    });
  }

  GPUCOORD_INLINE void backward(const SiteTables &tables, int slot) const
  {
    const double factor = inverse_length(tables, slot);
    const Numbers unit = made.vector;
    double along = 0;
    for_each_component(tables, slot, [&](std::ptrdiff_t k) GPUCOORD_LAMBDA {
      along += unit.data[k] * unit.adjoint[k];
    });
    for_each_component(tables, slot, [&](std::ptrdiff_t k) GPUCOORD_LAMBDA {
      source.vector.adjoint[k] += (unit.adjoint[k] - along * unit.data[k]) * factor;
    });
  }

  [[nodiscard]] GPUCOORD_INLINE double inverse_length(const SiteTables &tables, int slot) const
  {
    double length2 = 0;
    for_each_component(tables, slot, [&](std::ptrdiff_t k) GPUCOORD_LAMBDA {
      length2 += source.vector.data[k] * source.vector.data[k];
    });
    return length2 > least_length * least_length ? 1 / std::sqrt(length2) : 0;
  }

  template <class Use>
  GPUCOORD_INLINE void for_each_component(const SiteTables &tables, int slot, const Use &use) const
  {
    const std::ptrdiff_t count = tables.set[set].count;
    const std::ptrdiff_t end = count * source.width;
    for (std::ptrdiff_t k = slot; k < end; k += count) use(k);
  }
};

struct UnitVectors {
  static auto tied() { return 0; }
  static void describe(Traits & /*made*/, const InputTraits &inputs) { require_vectors(inputs[0]); }
  static std::string words(const InputNames &inputs) { return "the unit vectors of " + inputs[0]; }

  static std::unique_ptr<Node> make_node(const NodeSetup &setup)
  {
    return make_map<NormaliseVectors>(setup, setup.vector_width, [](Node &node, Columns &columns) {
      node.array.vector = columns.take(node.vector_width);
      return NormaliseVectors{SiteMap::of(node)};
    });
  }
};

namespace registered {
using unit_vectors = List<MapSites<NormaliseVectors>>;
}

} // namespace gpucoord
