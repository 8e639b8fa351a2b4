#include "input/expression.h"

#include "core/failure.h"
#include "ops/pair_expression.h"

namespace gpucoord {
namespace {

// Several times the longest in published inputs. Each operation is run for every pair.
constexpr std::size_t max_characters = 1000;
constexpr int max_operations = 200;

int operations_in(const Expression &expression)
{
  int count = 1;
  for (const Expression &operand : expression.operands) count += operations_in(operand);
  return count;
}

template <class Work> auto naming(const std::string &text, const Work &work)
try {
  return work();
} catch (const Failure &error) {
  throw Failure("the expression '" + text + "' can't be used: " + error.what());
}

} // namespace

void require_short(const Expression &expression)
{
  if (operations_in(expression) > max_operations)
    throw Failure("it has more than " + std::to_string(max_operations) + " operations");
}

Expression checked_expression(const std::string &text)
{
  if (text.size() > max_characters)
    throw Failure("an expression may have at most " + std::to_string(max_characters) +
                  " characters");
  return naming(text, [&] {
    // Lepton expands definitions in place, so each could double the length.
    if (text.find(';') != std::string::npos) throw Failure("it must not have a ';'");
    Expression expression = parse_expression(text);
    require_short(expression);
    return expression;
  });
}

const Instruction *formula_of(const Expression &expression, FormulaNames names,
                              const std::string &text)
{
  names.definitions.insert({"pi", number_of(M_PI)});
  return naming(text, [&] { return compile_formula(expression, names, text); });
}

const Instruction *formula_of(const std::string &text, FormulaNames names)
{
  return formula_of(checked_expression(text), std::move(names), text);
}

FormulaNames names_of_distance() { return {{"r2"}, {{"r", call("sqrt", {"r2", {}})}}}; }

// An empty name holds the place of a variable that isn't there.
FormulaNames names_of_pair(const std::vector<std::string> &values)
{
  FormulaNames names = names_of_distance();
  names.variables.insert(names.variables.end(), {"dx", "dy", "dz", "cosij"});
  names.variables.resize(PairVariable::count);
  for (std::size_t k = 0; k < values.size(); ++k) {
    names.variables[PairVariable::of_site + k] = values[k] + "i";
    names.variables[PairVariable::of_neighbor + k] = values[k] + "j";
  }
  return names;
}

Switch custom_switch(const std::string &text, const std::map<std::string, double> &constants)
{
  FormulaNames names{{"x"}, {{"x2", {"square", {{"x", {}}}}}}};
  for (const auto &[name, value] : constants) names.definitions.insert({name, {"", {}, value}});
  Switch function;
  function.shape.kind = SwitchKind::custom;
  function.shape.formula = formula_of(text, names);
  return function;
}

} // namespace gpucoord
