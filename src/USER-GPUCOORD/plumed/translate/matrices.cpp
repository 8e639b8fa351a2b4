#include "plumed/translate/matrices.h"

#include "input/expression.h"
#include "ops/coordination.h"
#include "ops/pair_expression.h"
#include "ops/recast.h"
#include "ops/stack.h"
#include "plumed/translate/switch.h"

namespace gpucoord {

namespace {

bool is_variable(const Expression &expression, const std::string &name)
{
  return expression.operands.empty() && expression.name == name;
}

// Gives the sites at one end the vector that the formula reads. `wanted` has a bit for each value.
int add_values(Graph &graph, int sites, const SiteMatrix &matrix, unsigned wanted)
{
  std::vector<int> inputs{sites};
  for (const auto &entry : matrix.vectors) {
    inputs.push_back((wanted & 1U) != 0 ? graph.add_all(entry.second) : sites);
    wanted >>= 1;
  }
  return inputs.size() == 1 ? sites : graph.add(Stack{false}, inputs);
}

} // namespace

TranslatedAction as_matrix(PlumedSource &source, SiteMatrix matrix)
{
  if (std::optional<Graph> mask = source.mask()) matrix.mask = std::move(mask);
  // For the check of the takeover, which goes by its sites and its reach.
  Graph &graph = source.graph;
  int node = graph.add_sites(matrix.sites[matrix.sites[0].empty() ? 1 : 0]);
  if (matrix.function)
    node = graph.add(Coordination{*matrix.function}, {node, graph.add_sites(matrix.sites[1])});
  SiteValues values = source.values_of(node, {node});
  values.list = matrix.lists[0];
  values.matrix = std::move(matrix);
  return without_reductions(std::move(values));
}

TranslatedAction matrix_of_groups(PlumedSource &source)
{
  PlumedKeywords &in = source.in;
  SiteMatrix matrix;
  const bool has_two = !source.action.value("GROUPA").empty();
  for (int side = 0; side < 2; ++side) {
    if (side == 1 && !has_two) {
      matrix.sites[1] = matrix.sites[0];
      matrix.lists[1] = matrix.lists[0];
      continue;
    }
    const std::string key = !has_two ? "GROUP" : side == 0 ? "GROUPA" : "GROUPB";
    matrix.sites[side] = source.graph.sites_of(source.bare_sites(key)).list;
    matrix.lists[side] = source.lists.count(key) != 0
                             ? ListName{source.action.label, key}
                             : source.argument(std::string(source.inputs.back())).list;
  }
  matrix.has_components = in.flag("COMPONENTS");
  // We find the pairs on every step.
  in.number("NL_CUTOFF");
  in.number("NL_STRIDE");
  const double unit = source.oracle.length_unit();
  if (source.action.name == "DISTANCE_MATRIX") {
    const double cutoff = in.number("CUTOFF").value_or(-1);
    matrix.function = Switch::step(cutoff > 0 ? cutoff * unit : no_cutoff);
    matrix.element = 1 / unit * Expression{"r", {}};
    matrix.vanishes = cutoff <= 0;
  } else {
    matrix.definition = PlumedKeywords(in).text("SWITCH").value_or("");
    matrix.function = translate_action_switch(in, source.oracle);
    matrix.element = {SiteMatrix::contact, {}};
    matrix.vanishes = true;
  }
  return as_matrix(source, std::move(matrix));
}

std::optional<SiteMatrix> matrix_argument(PlumedSource &source, const std::string &name)
{
  const std::size_t dot = name.find('.');
  std::optional<SiteMatrix> matrix = source.argument(name.substr(0, dot)).matrix;
  if (!matrix) return matrix;
  const std::string component = dot != name.npos ? name.substr(dot + 1) : "";
  const bool is_axis = component == "x" || component == "y" || component == "z";
  if (matrix->has_components ? !is_axis && component != "w" : !component.empty())
    throw Failure("we have no matrix '" + name + "'");
  if (is_axis) matrix->element = 1 / source.oracle.length_unit() * Expression{"d" + component, {}};
  matrix->has_components = false;
  return matrix;
}

SiteMatrix shared_by(const std::vector<SiteMatrix> &matrices)
{
  SiteMatrix shared;
  for (const SiteMatrix &own : matrices) {
    for (int side = 0; side < 2; ++side) {
      if (own.sites[side].empty()) continue;
      if (!shared.sites[side].empty() && !have_same_sites(shared.sites[side], own.sites[side]))
        throw Failure("its matrices are of different lists of atoms");
      shared.sites[side] = own.sites[side];
      shared.lists[side] = own.lists[side];
    }
    if (const std::optional<Switch> function = own.function) {
      if (function->tied() != shared.function.value_or(*function).tied())
        throw Failure("its matrices have different switching functions or cutoffs");
      shared.function = function;
    }
    if (own.mask) shared.mask = own.mask;
    shared.vectors.insert(own.vectors.begin(), own.vectors.end());
  }
  return shared;
}

int add_row_sums(PlumedSource &source, const SiteMatrix &matrix, const std::optional<Graph> &vector)
{
  if (!matrix.function) throw Failure("its matrix has an element for every pair, and no cutoff");
  if (!matrix.vanishes)
    throw Failure("its matrix isn't zero beyond the cutoff, where PLUMED's goes by its link cells");
  Graph &graph = source.graph;
  const int rows = graph.add_sites(matrix.sites[0]);
  const int columns = graph.add_sites(matrix.sites[1]);
  const auto weighted = [&](int node) {
    return vector ? graph.add(ValuesAsWeights{}, {node, graph.add_all(*vector)}) : node;
  };
  if (is_variable(matrix.element, SiteMatrix::contact))
    return source.masked(graph.add(Coordination{*matrix.function}, {rows, weighted(columns)}),
                         matrix.mask);

  std::vector<std::string> labels;
  labels.reserve(matrix.vectors.size());
  for (const auto &entry : matrix.vectors) labels.push_back(entry.first + ":");
  require_room_for_names(labels.size());
  FormulaNames names = names_of_pair(labels);
  names.variables[PairVariable::contact] = SiteMatrix::contact;
  const Instruction *formula =
      formula_of(matrix.element, names, "the matrix of " + source.action.title());
  const unsigned read = variables_in(formula);
  if (read >> PairVariable::dx == 0) {
    const Coordination sum{Switch::of_square(formula, matrix.function->cutoff)};
    return source.masked(graph.add(sum, {rows, weighted(columns)}), matrix.mask);
  }
  const unsigned of_row = read >> PairVariable::of_site;
  const unsigned of_column = read >> PairVariable::of_neighbor;
  const unsigned shared = rows == columns ? of_row | of_column : 0;
  const PairExpression sum{formula, *matrix.function, count_of(labels), true};
  return source.masked(
      graph.add(sum, {add_values(graph, rows, matrix, of_row | shared),
                      weighted(add_values(graph, columns, matrix, of_column | shared))}),
      matrix.mask);
}

} // namespace gpucoord
