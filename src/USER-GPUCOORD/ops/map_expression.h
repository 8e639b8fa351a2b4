// A user's expression of several values on each site. The first input has the sites, which keep
// their weights, and the others have the values.
#pragma once

#include "core/formula_compiler.h"
#include "ops/base/site_map.h"

namespace gpucoord {

constexpr int most_named_values = 8; // A GPU thread keeps them all for both ends of a pair.

inline void require_room_for_names(std::size_t count)
{
  if (count > most_named_values)
    throw Failure("an expression can take at most " + std::to_string(most_named_values) +
                  " computes");
}

// Slopes that all differ, so that one run of a formula shows whether any derivative is undefined.
GPUCOORD_INLINE double probing_slope(int variable) { return 1 / (1.5 + variable); }

struct MapFormula : SiteMap {
  static constexpr const char *name = "map formula";

  const Instruction *formula;
  int count; // Of its variables.
  Numbers variable[most_named_values]{};

  GPUCOORD_INLINE void forward(const SiteTables &tables, int slot) const
  {
    const double value = along(-1, slot).value;
    if (!std::isfinite(value) && source.presence(slot) != 0) tables.report_failure(node);
    made.value.data[slot] = std::isfinite(value) ? value : 0;
  }

  GPUCOORD_INLINE void backward(const SiteTables & /*tables*/, int slot) const
  {
    const double adjoint = made.value.adjoint[slot];
    for (int k = 0; k < count && adjoint != 0; ++k)
      variable[k].add_adjoint(slot, adjoint * along(k, slot).slope);
  }

  // With the slope by one variable, or by all if it is negative.
  [[nodiscard]] GPUCOORD_INLINE Dual<double> along(int chosen, int slot) const
  {
    Dual<double> x[most_named_values]{};
    for (int k = 0; k < count; ++k)
      x[k] = {variable[k][slot], chosen < 0 ? probing_slope(k) : k == chosen ? 1.0 : 0.0};
    return interpret(formula, x, true);
  }
};

struct MapExpression {
  const Instruction *formula; // Its variables are the later inputs, in their order.

  [[nodiscard]] auto tied() const { return formula; }

  void describe(Traits &made, const InputTraits &inputs) const
  {
    require_same_sites(inputs, "the values of an expression must be on the same sites");
    require_room_for_names(inputs.size() - 1);
    made.vector_width = 0;
    made.has_formula = true;
    made.values_have_slope = false;
    const unsigned sloped = sloped_variables_in(formula);
    for (std::size_t k = 1; k < inputs.size(); ++k)
      if ((sloped >> (k - 1) & 1U) != 0 && inputs[k].values_have_slope)
        made.values_have_slope = true;
  }

  [[nodiscard]] std::string words(const InputNames &inputs) const
  {
    std::string text = "{" + text_of(formula) + "} of";
    for (std::size_t k = 1; k < inputs.size(); ++k) text += " " + inputs[k];
    return text + " on " + inputs[0];
  }

  [[nodiscard]] std::unique_ptr<Node> make_node(const NodeSetup &setup) const
  {
    std::unique_ptr<Node> made =
        make_map<MapFormula>(setup, 1, [this](Node &node, Columns &columns) {
          node.array = {columns.take(1), node.array.weight, {}};
          MapFormula map{SiteMap::of(node), node.work.formulas.for_kernels(formula),
                         count_of(node.inputs) - 1};
          for (int k = 0; k < map.count; ++k) map.variable[k] = node.inputs[k + 1]->array.value;
          return map;
        });
    made->failure = not_finite(formula);
    return made;
  }
};

namespace registered {
using map_expression = List<MapSites<MapFormula>>;
}

} // namespace gpucoord
