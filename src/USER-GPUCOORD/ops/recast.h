// Turns weights into values, or values into weights. Neither takes a kernel, or any memory.
#pragma once

#include "ops/base/site_map.h"

namespace gpucoord {

class RecastNode final : public Node {
public:
  using Node::Node;

  void lay_out(Columns /*columns*/) override
  {
    if (inputs.size() == 1)
      array = {array.weight, {}, {}};
    else
      array.weight = inputs[1]->array.value;
  }
};

// Every site is then present.
struct WeightsAsValues {
  static auto tied() { return 0; }

  static void describe(Traits &made, const InputTraits & /*inputs*/)
  {
    made.vector_width = 0;
    made.values_have_slope = std::exchange(made.weights_have_slope, false);
    made.has_weights = false;
  }

  static std::string words(const InputNames &inputs) { return "the weights of " + inputs[0]; }

  static std::unique_ptr<Node> make_node(const NodeSetup &setup)
  {
    return std::make_unique<RecastNode>(setup);
  }
};

// The second input's values replace the first one's weights. Negative ones suit only neighbours.
struct ValuesAsWeights {
  static auto tied() { return 0; }

  static void describe(Traits &made, const InputTraits &inputs)
  {
    require_same_sites(inputs, "weights must be on the same sites as what they weight");
    made.has_weights = true;
    made.weights_have_slope = inputs[1].values_have_slope;
  }

  static std::string words(const InputNames &inputs)
  {
    return inputs[0] + " weighted by " + inputs[1];
  }

  static std::unique_ptr<Node> make_node(const NodeSetup &setup)
  {
    return std::make_unique<RecastNode>(setup);
  }
};

namespace registered {
using recast = List<>;
}

} // namespace gpucoord
