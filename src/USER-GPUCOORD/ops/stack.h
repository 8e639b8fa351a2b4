// Makes a vector for each site of the first input, from the numbers of the others on the same
// sites.
#pragma once

#include "ops/base/site_map.h"

namespace gpucoord {

struct StackColumns : SiteMap {
  static constexpr const char *name = "stack columns";
  static constexpr int capacity = 11; // The named values of an expression, and an axis.

  Numbers column[capacity]{};

  GPUCOORD_INLINE void forward(const SiteTables &tables, int slot) const
  {
    const std::ptrdiff_t count = tables.set[set].count;
    for (int k = 0; k < made.width; ++k) made.vector.data[k * count + slot] = column[k][slot];
  }

  GPUCOORD_INLINE void backward(const SiteTables &tables, int slot) const
  {
    const std::ptrdiff_t count = tables.set[set].count;
    for (int k = 0; k < made.width; ++k)
      column[k].add_adjoint(slot, made.vector.adjoint[k * count + slot]);
  }
};

struct Stack {
  bool ends_in_vector; // The last input gives its vector. All others give their values.

  [[nodiscard]] auto tied() const { return ends_in_vector; }

  void describe(Traits &made, const InputTraits &inputs) const
  {
    require_same_sites(inputs, "the numbers of a vector must be on the same sites");
    made.vector_width =
        count_of(inputs) - 1 + (ends_in_vector ? inputs.back().vector_width - 1 : 0);
    for (const Traits &input : inputs)
      made.values_have_slope = made.values_have_slope || input.values_have_slope;
    if (made.vector_width > StackColumns::capacity)
      throw Failure("a vector can be made of at most " + std::to_string(StackColumns::capacity) +
                    " numbers");
  }

  static std::string words(const InputNames &inputs)
  {
    std::string text = inputs[0] + " with the numbers of";
    for (std::size_t k = 1; k < inputs.size(); ++k) text += " " + inputs[k];
    return text;
  }

  [[nodiscard]] std::unique_ptr<Node> make_node(const NodeSetup &setup) const
  {
    return make_map<StackColumns>(setup, setup.vector_width, [this](Node &node, Columns &columns) {
      node.array.vector = columns.take(node.vector_width);
      node.array.width = node.vector_width;
      StackColumns map{SiteMap::of(node)};
      const int values = count_of(node.inputs) - (ends_in_vector ? 2 : 1);
      Columns components(node.inputs.back()->array.vector, node.count());
      for (int k = 0; k < node.vector_width; ++k)
        map.column[k] = k < values ? node.inputs[k + 1]->array.value : components.take(1);
      return map;
    });
  }
};

namespace registered {
using stack = List<MapSites<StackColumns>>;
}

} // namespace gpucoord
