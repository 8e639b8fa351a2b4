#include "input/expression.h"

#include "core/failure.h"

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

} // namespace

const Instruction *formula_of(const std::string &text, FormulaNames names)
{
  if (text.size() > max_characters)
    throw Failure("an expression may have at most " + std::to_string(max_characters) +
                  " characters");
  names.definitions.insert({"pi", {"", {}, M_PI}});
  try {
    // Lepton expands definitions in place, so each could double the length.
    if (text.find(';') != std::string::npos) throw Failure("it must not have a ';'");
    const Expression expression = parse_expression(text);
    if (operations_in(expression) > max_operations)
      throw Failure("it has more than " + std::to_string(max_operations) + " operations");
    return compile_formula(expression, names, text);
  } catch (const Failure &error) {
    throw Failure("the expression '" + text + "' can't be used: " + error.what());
  }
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
