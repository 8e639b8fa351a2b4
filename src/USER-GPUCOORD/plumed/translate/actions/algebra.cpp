// PLUMED 2.10's functions, products and reductions of our vectors and matrices.
#include "gpucoord_translators.h"
#include "graph/reductions.h"
#include "input/expression.h"
#include "ops/counted.h"
#include "ops/map_expression.h"
#include "plumed/translate/functions.h"
#include "plumed/translate/matrices.h"
#include "plumed/translate/reductions.h"
#include "plumed/translate/switch.h"

namespace gpucoord {
namespace {

Words arguments_of(PlumedSource &source, std::size_t count = 0)
{
  const Words names = source.in.list("ARG").value_or(Words{});
  if (names.empty() || (count != 0 && names.size() != count))
    throw Failure("we take it only with " +
                  (count == 0 ? "an" : std::to_string(count) + " in its") + " ARG");
  return names;
}

bool is_bare_distance(const SiteMatrix &matrix)
{
  const Expression &element = matrix.element;
  return element.name == "*" && element.operands[0].name.empty() && element.operands[1].name == "r";
}

// What an element may be for a pair beyond the cutoff, in one of a few trials.
double beyond_cutoff(const SiteMatrix &matrix, double stretch)
{
  if (matrix.vanishes) return 0;
  const bool has_distance = is_bare_distance(matrix) && matrix.function;
  return stretch *
         (has_distance ? matrix.element.operands[0].number * matrix.function->cutoff : 0.37);
}

TranslatedAction function_of_matrices(PlumedSource &source, const Words &names)
{
  const PlumedFunction function(source, names.size());
  std::vector<SiteMatrix> matrices;
  std::vector<Expression> elements;
  for (const std::string &name : names) {
    std::optional<SiteMatrix> matrix = matrix_argument(source, name);
    if (!matrix) throw Failure("it takes both matrices and other values");
    elements.push_back(matrix->element);
    matrices.push_back(std::move(*matrix));
  }
  SiteMatrix made = shared_by(matrices);
  made.element = function.of(elements);
  made.vanishes = true;
  for (const double stretch : {1.001, 1.3, 2.9}) {
    if (made.function && made.function->cutoff == no_cutoff) break;
    std::vector<double> beyond(matrices.size());
    for (std::size_t k = 0; k < beyond.size(); ++k) beyond[k] = beyond_cutoff(matrices[k], stretch);
    made.vanishes = made.vanishes && function.at(beyond) == 0;
  }
  return as_matrix(source, std::move(made));
}

TranslatedAction function_of_elements(PlumedSource &source)
{
  const Words names = arguments_of(source);
  if (matrix_argument(source, names[0])) return function_of_matrices(source, names);
  const PlumedFunction function(source, names.size());
  FormulaNames variables;
  std::vector<Expression> arguments;
  std::vector<int> inputs;
  for (const std::string &name : names) {
    if (source.argument(name).is_ones) {
      arguments.push_back(number_of(1));
      continue;
    }
    arguments.push_back(
        {variables.variables.emplace_back("x" + std::to_string(inputs.size())), {}});
    inputs.push_back(source.vector_argument(name));
  }
  for (const std::string &name : names)
    if (source.argument(name).is_ones)
      source.ones[name] = source.argument(std::string(source.inputs.front())).list;
  inputs.insert(inputs.begin(), source.graph.traits(inputs.at(0)).sites);
  const MapExpression map{formula_of(function.guarded(arguments), variables, function.text())};
  return source.as_vector(source.graph.add(map, inputs));
}

Reduction read_window(PlumedSource &source)
{
  if (const auto definition = source.in.text("SWITCH"))
    return translate_window(*definition, source.oracle);
  return translate_window("GAUSSIAN LOWER=" + exact_text(source.in.required_number("LOWER")) +
                              " UPPER=" + exact_text(source.in.required_number("UPPER")) +
                              " SMEAR=" + exact_text(source.in.number("SMEAR").value_or(0.5)),
                          source.oracle);
}

TranslatedAction smooth_count_of(PlumedSource &source)
{
  const std::string name = arguments_of(source, 1)[0];
  const std::string &kind = source.action.name;
  if (std::optional<SiteMatrix> matrix = matrix_argument(source, name)) {
    if (kind != "LESS_THAN" || !is_bare_distance(*matrix) || !matrix->function)
      throw Failure("of a matrix, we take only LESS_THAN, and only of distances");
    const Switch function = translate_action_switch(source.in, source.oracle);
    matrix->vanishes = function.cutoff <= matrix->function->cutoff;
    matrix->function = function;
    matrix->element = {SiteMatrix::contact, {}};
    return as_matrix(source, std::move(*matrix));
  }
  Reduction bound = kind == "BETWEEN"
                        ? read_window(source)
                        : reduction_named(kind == "MORE_THAN" ? "morethan" : "lessthan");
  SwitchDefaults defaults;
  defaults.is_of_length = false;
  if (kind != "BETWEEN")
    bound.threshold = translate_action_switch(source.in, source.oracle, defaults);
  if (source.argument(name).may_be_negative) require_same_below_zero(bound);
  return source.as_vector(source.graph.add(Counted{bound}, {source.vector_argument(name)}));
}

TranslatedAction product_with_vector(PlumedSource &source)
{
  const Words names = arguments_of(source, 2);
  const std::optional<SiteMatrix> matrix = matrix_argument(source, names[0]);
  if (!matrix) throw Failure("its first argument is no matrix of ours");
  if (!source.argument(names[1]).is_ones)
    return source.as_vector(
        add_row_sums(source, *matrix, source.graph.up_to(source.vector_argument(names[1]))));
  source.ones[names[1]] = matrix->lists[1];
  return source.as_vector(add_row_sums(source, *matrix));
}

TranslatedAction outer_product(PlumedSource &source)
{
  const Words names = arguments_of(source, 2);
  source.in.flag("ELEMENTS_ON_DIAGONAL_ARE_ZERO"); // No site pairs with itself anyway.
  SiteMatrix matrix;
  std::vector<Expression> factors;
  for (int side = 0; side < 2; ++side) {
    const SiteValues &values = source.argument(names[side]);
    factors.push_back(values.is_ones ? number_of(1)
                                     : Expression{names[side] + (side == 0 ? ":i" : ":j"), {}});
    if (values.is_ones) continue;
    matrix.vectors.emplace(names[side], source.graph.up_to(source.vector_argument(names[side])));
    matrix.sites[side] = values.sites();
    matrix.lists[side] = values.list;
  }
  // As it is for a square matrix.
  for (int side = 0; side < 2; ++side)
    if (matrix.sites[side].empty()) source.ones[names[side]] = matrix.lists[1 - side];
  matrix.element = PlumedFunction(source, 2).of(factors);
  return as_matrix(source, std::move(matrix));
}

TranslatedAction transposed(PlumedSource &source)
{
  std::optional<SiteMatrix> matrix = matrix_argument(source, arguments_of(source, 1)[0]);
  if (!matrix || matrix->mask) throw Failure("we take it only of a matrix without a MASK");
  std::swap(matrix->sites[0], matrix->sites[1]);
  std::swap(matrix->lists[0], matrix->lists[1]);
  matrix->element = substituted(matrix->element, [](std::string name) -> std::optional<Expression> {
    if (name == "dx" || name == "dy" || name == "dz") return -1.0 * Expression{name, {}};
    if (name.find(':') == name.npos) return {};
    name.back() = name.back() == 'i' ? 'j' : 'i';
    return Expression{name, {}};
  });
  return as_matrix(source, std::move(*matrix));
}

TranslatedAction reduction_of(PlumedSource &source)
{
  const std::string name = arguments_of(source, 1)[0];
  const std::string &kind = source.action.name;
  if (source.in.text("PERIODIC").value_or("NO") != "NO")
    throw Failure("we take it only with PERIODIC=NO");
  const std::optional<SiteMatrix> matrix = matrix_argument(source, name);
  if (matrix && kind != "SUM") throw Failure("of a matrix, we take only the SUM");
  const int node = matrix ? add_row_sums(source, *matrix) : source.vector_argument(name);
  const Graph &graph = source.graph;
  Colvar colvar{source.values_of(node, {node}).graph};
  if (kind == "HIGHEST" || kind == "LOWEST") {
    colvar.reduction = reduction_named(kind == "HIGHEST" ? "highest" : "lowest");
    return with_only_value(colvar);
  }
  // As a reduction, a smooth count leaves a plain sum on its quicker path.
  if (const auto *counted = graph.as<Counted>(node))
    colvar = {graph.up_to(graph.inputs(node)[0]), counted->bound};
  return with_only_value(colvar,
                         kind == "MEAN" ? 1 / static_cast<double>(site_count(colvar.sites())) : 1);
}

bool takes_ours(const PlumedAction &action, const PlumedContext &context)
{
  return context.oracle.is_2_10_or_later() && reads_our_numbers(action, {"ARG"}, context);
}

} // namespace

Translators actions::algebra()
{
  const auto on_ours = [](Words names, TranslatedAction (*translate)(PlumedSource &)) {
    return Translator{std::move(names), translate, false, nullptr, takes_ours};
  };
  return {{{"DISTANCE_MATRIX"}, matrix_of_groups},
          on_ours({"CUSTOM", "MATHEVAL", "COMBINE"}, function_of_elements),
          on_ours({"MORE_THAN", "LESS_THAN", "BETWEEN"}, smooth_count_of),
          on_ours({"MATRIX_VECTOR_PRODUCT"}, product_with_vector),
          on_ours({"OUTER_PRODUCT"}, outer_product),
          on_ours({"TRANSPOSE"}, transposed),
          on_ours({"SUM", "MEAN", "HIGHEST", "LOWEST"}, reduction_of)};
}

} // namespace gpucoord
