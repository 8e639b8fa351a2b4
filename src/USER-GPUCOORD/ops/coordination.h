// The coordination number: a switching function of the distance, added up over a site's neighbours.
#pragma once

#include "core/formula_compiler.h"
#include "ops/base/bond_sum.h"
#include "ops/base/pair_sum.h"

namespace gpucoord {

// Every sum over bonds has a count, so this adds nothing to it.
struct CountBonds : OfSeparation {
  static constexpr Kernel kernel{"count bonds", Role::bond_evaluator};
  static constexpr int capacity = 1;
  static constexpr bool needs_direction = false;

  static GPUCOORD_INLINE int width() { return 0; }
  static GPUCOORD_INLINE int parity() { return 1; }

  template <class V>
  static GPUCOORD_INLINE void add(const Bond<V> & /*bond*/, V /*share*/, V * /*sum*/)
  {
  }

  template <class V>
  static GPUCOORD_INLINE Projection<V> project(const Bond<V> & /*bond*/, const V * /*adjoint*/)
  {
    return Projection<V>{};
  }

  static GPUCOORD_INLINE double finish(const SiteSums &site) { return site.count; }

  static GPUCOORD_INLINE void backward(const SiteSums & /*site*/, double /*value*/,
                                       const SiteAdjoints &adjoint)
  {
    adjoint.count = adjoint.value;
  }
};

struct Coordination {
  Switch function;
  Pairing pairing{};
  bool skips_coincident = false; // As PLUMED's actions on sites do.

  [[nodiscard]] auto tied() const
  {
    return std::tuple(function.tied(), pairing.tied(), skips_coincident);
  }

  void describe(Traits &made, const InputTraits &inputs) const
  {
    describe_bonds(function, made, inputs);
    pairing.describe(made, inputs);
    made.own.is_plain = made.own.is_plain && !skips_coincident;
    if (function.shape.is_of_square && sloped_variables_in(function.shape.formula) == 0)
      made.values_have_slope = inputs.back().weights_have_slope;
    made.has_formula = made.has_formula || function.shape.formula != nullptr;
  }

  [[nodiscard]] std::string words(const InputNames &inputs) const
  {
    return function.words() + pairing.words(inputs);
  }

  [[nodiscard]] std::unique_ptr<Node> make_node(const NodeSetup &setup) const
  {
    std::unique_ptr<Node> node =
        setup.is_plain_colvar ? make_pair_sum(setup, pairing, function) : count_bonds(setup);
    if (function.shape.is_of_square) node->failure = not_finite(function.shape.formula);
    return node;
  }

private:
  [[nodiscard]] std::unique_ptr<Node> count_bonds(const NodeSetup &setup) const
  {
    auto node = std::make_unique<BondSum>(setup, function, std::vector{Shell(CountBonds{})});
    node->skips_coincident = skips_coincident;
    return node;
  }
};

namespace registered {
using coordination = List<CountBonds>;
}

} // namespace gpucoord
