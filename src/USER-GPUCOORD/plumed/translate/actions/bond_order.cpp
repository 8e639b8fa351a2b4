// COORDINATIONNUMBER, Steinhardt's parameters with their local forms, and the cubic harmonics.
#include "core/failure.h"
#include "gpucoord_translators.h"
#include "input/expression.h"
#include "ops/coordination.h"
#include "ops/cubic_harmonic.h"
#include "ops/local.h"
#include "ops/pair_expression.h"
#include "ops/unit_vectors.h"
#include "plumed/translate/switch.h"

namespace gpucoord {
namespace {

using Weights = SiteValues::Weights;

// Q6 and LOCAL_Q6 both end in it.
int degree_of(const PlumedAction &action) { return action.name.back() - '0'; }

Species labelled_species(PlumedSource &source)
{
  const Species species = source.species();
  if (species.centres.label == nullptr || species.neighbors.label == nullptr)
    throw Failure("its sites and their neighbours must be given by labels of other actions");
  if (species.centres.label != species.neighbors.label)
    source.leave_to_2_10("a site's own value is not that of SPECIESA");
  return species;
}

std::vector<int> places_of(const PlumedSource &source, const Species &species)
{
  return {source.without_values(species.centres), source.without_values(species.neighbors)};
}

TranslatedAction coordination_numbers(PlumedSource &source)
{
  const BondSumEnding end{true};
  if (const double exponent = source.in.number("R_POWER").value_or(0); exponent != 0) {
    if (source.action.name == "COORDINATIONNUMBER") source.leave_to_2_10("R_POWER has no effect");
    if (exponent < 0) throw Failure("we take no negative R_POWER");
    const Species species = source.species();
    FormulaNames names = names_of_pair({});
    names.variables[PairVariable::contact] = "s";
    const Expression moment =
        Expression{"s", {}} *
        power(1 / source.oracle.length_unit() * Expression{"r", {}}, exponent);
    const PairExpression sum{formula_of(moment, names, "s*r^" + format_number(exponent)),
                             translate_action_switch(source.in, source.oracle), 0, true};
    return end(source, source.graph.add(sum, places_of(source, species)), species.centres);
  }
  if (source.takes_labels()) {
    const Species species = source.species();
    const Coordination count{translate_action_switch(source.in, source.oracle), {}, true};
    return end(source, source.graph.add(count, places_of(source, species)), species.centres);
  }
  SiteValues values;
  values.action = source.action.name;
  Sides sides = source.sides("SPECIES", "SPECIESA", "SPECIESB");
  for (SiteList &side : sides.side) merge_coinciding(side);
  values.graph = coordination_of(sides, translate_action_switch(source.in, source.oracle)).graph;
  return source.reduce(std::move(values), end.reductions);
}

TranslatedAction steinhardt(PlumedSource &source)
{
  const Species species = source.species();
  SwitchDefaults defaults;
  if (!source.oracle.is_2_10_or_later()) defaults.nn = 12;
  const Switch function = translate_action_switch(source.in, source.oracle, defaults);
  const int degree = degree_of(source.action);
  // PLUMED leaves out Steinhardt's factor of sqrt(4 pi / (2l + 1)).
  const double scale = std::sqrt((2 * degree + 1) / (4 * M_PI));
  const int harmonics =
      source.graph.add(Steinhardt{function, degree, scale}, places_of(source, species));
  const BondSumEnding end{false,
                          false,
                          {"MEAN", "LESS_THAN", "MORE_THAN", "VMEAN", "BETWEEN", "HISTOGRAM",
                           "MOMENTS", "MIN", "ALT_MIN", "LOWEST", "HIGHEST"}};
  return end(source, harmonics, species.centres);
}

TranslatedAction local_steinhardt(PlumedSource &source)
{
  const auto [centres, neighbors] = labelled_species(source);
  if (source.action.has({"SPECIESA"})) source.leave_to_2_10("SPECIESB is scaled by SPECIESA");
  const std::string wanted = "Q" + std::to_string(degree_of(source.action));
  if (centres.label->action != wanted || neighbors.label->action != wanted)
    throw Failure("we take it only directly of " + wanted);
  const Switch function = translate_action_switch(source.in, source.oracle);
  const int dots = source.graph.add(LocalOrder{function, true},
                                    {source.graph.add(UnitVectors{}, {centres.node}),
                                     source.graph.add(UnitVectors{}, {neighbors.node})});
  BondSumEnding end{false,
                    true,
                    {"MEAN", "MORE_THAN", "LESS_THAN", "MIN", "BETWEEN", "HISTOGRAM", "MOMENTS",
                     "LOWEST", "HIGHEST"}};
  if (source.oracle.is_2_10_or_later()) {
    const int count =
        source.graph.add(Coordination{function, {}, true}, places_of(source, {centres, neighbors}));
    end.vector_in_2_10 = add_product(source.graph, dots, count);
  }
  return end(source, dots, centres);
}

TranslatedAction local_average(PlumedSource &source)
{
  const auto [centres, neighbors] = labelled_species(source);
  if (centres.weights() == Weights::smooth || neighbors.weights() == Weights::smooth)
    throw Failure("PLUMED's average of sites with weights isn't divided by those weights");
  if (centres.label->action == "LOCAL_AVERAGE" &&
      source.graph.traits(centres.node).vector_width != 0)
    source.leave_to_2_10("a second average is of the vectors' lengths");
  const int average =
      source.graph.add(LocalOrder{translate_action_switch(source.in, source.oracle), false},
                       {centres.node, neighbors.node});
  const BondSumEnding end{
      false,
      centres.label->may_be_negative || neighbors.label->may_be_negative,
      {"MEAN", "MORE_THAN", "LESS_THAN", "BETWEEN", "HISTOGRAM", "MOMENTS", "VMEAN", "VSUM"}};
  return end(source, average, centres);
}

TranslatedAction cubic_harmonic(PlumedSource &source)
{
  const Species species = source.species();
  PlumedKeywords &in = source.in;
  const Vec3d angles{in.number("PHI").value_or(0), in.number("THETA").value_or(0),
                     in.number("PSI").value_or(0)};
  if (norm2(angles) != 0) source.leave_to_2_10("PHI, THETA and PSI may have no effect");
  const bool is_sum = in.flag("UNORMALIZED");
  const std::string &name = source.action.name;
  const CubicShape shape = name == "FCCUBIC"       ? CubicShape::fcc
                           : name == "SIMPLECUBIC" ? CubicShape::simple_cubic
                                                   : CubicShape::tetrahedral;
  const double alpha = shape == CubicShape::fcc ? in.number("ALPHA").value_or(3) : 0;
  if (alpha < 0) throw Failure("we take no negative ALPHA");
  CubicOrder order{translate_action_switch(in, source.oracle),
                   alpha,
                   angles,
                   !is_sum,
                   shape,
                   source.is_turned()};
  std::vector<int> places = places_of(source, species);
  for (int &node : places) node = source.in_frame(node);
  const int harmonic = source.graph.add(order, places);
  BondSumEnding end{is_sum, true};
  order.averaged = false;
  end.vector_in_2_10 = source.graph.add(order, places);
  return end(source, harmonic, species.centres);
}

} // namespace

Translators actions::bond_order()
{
  return {{{"COORDINATIONNUMBER", "COORDINATION_MOMENTS"}, coordination_numbers},
          {{"Q3", "Q4", "Q6"}, steinhardt},
          {{"LOCAL_Q3", "LOCAL_Q4", "LOCAL_Q6"}, local_steinhardt},
          {{"LOCAL_AVERAGE"}, local_average},
          {{"FCCUBIC", "SIMPLECUBIC", "TETRAHEDRAL"}, cubic_harmonic}};
}

} // namespace gpucoord
