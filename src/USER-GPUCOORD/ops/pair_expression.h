// A user's expression of a site and its neighbour, added up over the neighbours within a cutoff.
// The vectors of both inputs hold their named values, and then their axis if they have one.
//
// An expression of the distance alone is a Coordination, which is quicker.
#pragma once

#include "ops/base/bond_sum.h"
#include "ops/map_expression.h"

namespace gpucoord {

// The numbers of the variables in its formula.
struct PairVariable {
  static constexpr int r2 = 0;
  static constexpr int dx = 1; // And dy and dz, from the site to its neighbour.
  static constexpr int cosine = 4;
  static constexpr int of_site = 5;
  static constexpr int of_neighbor = of_site + most_named_values;
  static constexpr int contact = of_neighbor + most_named_values; // The switching function.
  static constexpr int count = contact + 1;
};

// Its table is the formula.
struct PairFormula : OfInputs<most_named_values + 3>, SumAsValue {
  static constexpr Kernel kernel{"pair formula", Role::bond_evaluator};
  static constexpr int capacity = 1;
  static constexpr bool reads_own_input = true;
  static constexpr bool reads_switch = true;
  static constexpr bool needs_direction = false;

  unsigned variables; // A bit for each that the formula reads.
  int values;

  [[nodiscard]] GPUCOORD_INLINE bool reads(int variable) const
  {
    return (variables >> variable & 1U) != 0;
  }
  static GPUCOORD_INLINE int width() { return 1; }
  [[nodiscard]] GPUCOORD_INLINE int input_width() const
  {
    return values + (reads(PairVariable::cosine) ? 3 : 0);
  }

  template <class V> GPUCOORD_INLINE void add(const Bond<V> &bond, V share, V *sum) const
  {
    sum[0] += share * along(-1, bond).value;
  }

  template <class V>
  GPUCOORD_INLINE Projection<V> project(const Bond<V> &bond, const V *adjoint) const
  {
    const Dual<V> radial = along(PairVariable::r2, bond);
    V slope[3]{};
    GPUCOORD_ROLLED
    for (int k = 0; k < 3; ++k)
      if (reads(PairVariable::dx + k)) slope[k] = along(PairVariable::dx + k, bond).slope;
    Vec3<V> gradient =
        bond.separation * (radial.slope * 2.0) + Vec3<V>{slope[0], slope[1], slope[2]};
    if (reads(PairVariable::contact))
      gradient += bond.switch_gradient * along(PairVariable::contact, bond).slope;
    return {radial.value * adjoint[0], gradient * adjoint[0]};
  }

  template <class V>
  GPUCOORD_INLINE void add_input_adjoints(const Bond<V> &bond, V share, const V *adjoint,
                                          V *of_input) const
  {
    add_adjoints(PairVariable::of_neighbor, bond, bond.own_input, share * adjoint[0], of_input);
  }

  template <class V>
  GPUCOORD_INLINE void add_own_adjoints(const Bond<V> &bond, V share, const V *adjoint,
                                        V *of_input) const
  {
    add_adjoints(PairVariable::of_site, bond, bond.input, share * adjoint[0], of_input);
  }

private:
  // To the inputs of one end, whose values are the variables from `first` on.
  template <class V>
  GPUCOORD_INLINE void add_adjoints(int first, const Bond<V> &bond, const V *other_end, V factor,
                                    V *of_input) const
  {
    GPUCOORD_ROLLED
    for (int k = 0; k < values; ++k)
      if (reads(first + k)) of_input[k] += factor * along(first + k, bond).slope;
    if (!reads(PairVariable::cosine)) return;
    const V by_cosine = factor * along(PairVariable::cosine, bond).slope;
    for (int k = values; k < values + 3; ++k) of_input[k] += by_cosine * other_end[k];
  }

  // With the slope by one variable, or by all if it is negative.
  template <class V>
  [[nodiscard]] GPUCOORD_INLINE Dual<V> along(int chosen, const Bond<V> &bond) const
  {
    Dual<V> x[PairVariable::count];
    const auto set = [&](int k, V value) GPUCOORD_LAMBDA {
      x[k] = {value, splat<V>(chosen < 0 ? probing_slope(k) : k == chosen ? 1 : 0)};
    };
    set(PairVariable::r2, norm2(bond.separation));
    // At no distance, r has no slope.
    x[PairVariable::r2].slope = x[PairVariable::r2].value > V{} ? x[PairVariable::r2].slope : V{};
    for (int k = 0; k < 3; ++k) set(PairVariable::dx + k, bond.separation[k]);
    set(PairVariable::contact, bond.switch_value);
    V cosine{};
    for (int k = values; k < input_width(); ++k) cosine += bond.own_input[k] * bond.input[k];
    set(PairVariable::cosine, lesser(greater(cosine, splat<V>(-1)), splat<V>(1)));
    for (int k = 0; k < values; ++k) {
      set(PairVariable::of_site + k, bond.own_input[k]);
      set(PairVariable::of_neighbor + k, bond.input[k]);
    }
    const Dual<V> result =
        interpret(reinterpret_cast<const Instruction *>(bond.table), x, bond.exists);
    return {bond.exists ? result.value : V{}, bond.exists ? result.slope : V{}};
  }
};

struct PairExpression {
  const Instruction *formula;
  Switch function; // Only pairs within its cutoff count.
  int values;      // That it names.
  bool skips_coincident = false;

  [[nodiscard]] auto tied() const
  {
    return std::tuple(formula, function.tied(), values, skips_coincident);
  }
  [[nodiscard]] PairFormula evaluator() const { return {{}, {}, variables_in(formula), values}; }

  void describe(Traits &made, const InputTraits &inputs) const
  {
    for (const Traits &input : inputs)
      if (evaluator().input_width() > 0 && input.vector_width != evaluator().input_width())
        throw Failure("the sites of the expression '" + text_of(formula) +
                      "' lack some of its numbers");
    describe_bonds(function, made, inputs);
    made.has_formula = true;
    const unsigned sloped = sloped_variables_in(formula);
    const bool numbers_have_slope =
        inputs.front().values_have_slope || inputs.back().values_have_slope;
    if (sloped % (1U << PairVariable::cosine) != 0 || (sloped != 0 && numbers_have_slope))
      made.values_have_slope = true;
    for (int k = 0; k < 3; ++k)
      made.has_axes = made.has_axes || evaluator().reads(PairVariable::dx + k);
  }

  [[nodiscard]] std::string words(const InputNames &inputs) const
  {
    return "{" + text_of(formula) + "}" + words_for_bonds(function, inputs);
  }

  [[nodiscard]] std::unique_ptr<Node> make_node(const NodeSetup &setup) const
  {
    std::vector<double> table(length_of(formula) * sizeof(Instruction) / sizeof(double));
    std::memcpy(table.data(), formula, table.size() * sizeof(double));
    auto node = std::make_unique<BondSum>(setup, function, std::vector{Shell(evaluator(), table)});
    node->failure = not_finite(formula);
    node->skips_coincident = skips_coincident;
    return node;
  }
};

namespace registered {
using pair_expression = List<PairFormula>;
}

} // namespace gpucoord
