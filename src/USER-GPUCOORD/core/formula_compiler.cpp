#include "core/formula_compiler.h"

#include "core/failure.h"

#include <algorithm>
#include <mutex>
#include <tuple>

namespace gpucoord {
namespace {

// The instructions for a part of the expression.
struct Code {
  std::vector<Instruction> steps;
  int depth = 0; // Of the stack that they need.

  [[nodiscard]] bool is_constant() const
  {
    return steps.size() == 1 && steps[0].code == Opcode::constant;
  }
  [[nodiscard]] double value() const { return steps.back().offset; }
};

double require_finite(double value)
{
  if (!std::isfinite(value)) throw Failure("a constant in it is not finite");
  return value;
}

Code constant(double value)
{
  Instruction step{Opcode::constant};
  step.offset = require_finite(value);
  return {{step}};
}

Code then(Code code, Opcode operation, int number = 0)
{
  code.steps.push_back({operation, false, false, false, number});
  return code;
}

// A product is folded into a sum only if that is exact, so that (x - a) * b stays zero at x = a.
Code times(Code code, double factor)
{
  if (code.is_constant()) return constant(code.value() * factor);
  if (code.steps.back().offset != 0 && std::abs(factor) != 1) code = then(code, Opcode::identity);
  code.steps.back().scale = require_finite(code.steps.back().scale * factor);
  code.steps.back().offset *= factor;
  return code;
}

Code plus(Code code, double amount)
{
  if (code.steps.back().offset != 0) code = then(code, Opcode::identity);
  code.steps.back().offset = amount;
  return code;
}

Code integer_power_of(Code code, int exponent)
{
  if (exponent < 0) return integer_power_of(then(code, Opcode::reciprocal), -exponent);
  if (exponent <= 1) return exponent == 0 ? constant(1) : code;
  // A distance is the root of its square, which an even power doesn't need.
  const Instruction last = code.steps.back();
  if (last.code != Opcode::sqrt || last.number == 0 || last.offset != 0 || exponent % 2 != 0)
    return then(code, Opcode::integer_power, exponent);
  code.steps.pop_back();
  return integer_power_of(times(code, last.scale * last.scale), exponent / 2);
}

Code power_of(Code code, double exponent)
{
  if (exponent == std::floor(exponent) && std::abs(exponent) <= 1e6)
    return integer_power_of(code, static_cast<int>(exponent));
  code = then(code, Opcode::real_power);
  code.steps.back().constant = exponent;
  return code;
}

Code combined(std::vector<Code> operands, Opcode operation)
{
  const bool swaps = operands.size() == 2 && operands[1].depth > operands[0].depth;
  if (swaps) std::swap(operands[0], operands[1]);
  Code code;
  for (std::size_t k = 0; k < operands.size(); ++k) {
    operands[k].steps.front().pushes = k > 0;
    code.steps.insert(code.steps.end(), operands[k].steps.begin(), operands[k].steps.end());
    code.depth = std::max(code.depth, operands[k].depth + static_cast<int>(k));
  }
  if (code.depth > formula_stack_size) throw Failure("it is nested too deeply");
  code.steps.push_back({operation, false, swaps});
  return code;
}

auto tied(const Instruction &i)
{
  return std::tie(i.code, i.pushes, i.swaps, i.number, i.constant, i.scale, i.offset);
}

// Whether these are 1 - y and 1 - y^2 for a power y. Their ratio is the usual switching function,
// and is 0/0 at y = 1 unless it is cancelled.
bool are_rational_switch(const Code &above, const Code &below)
{
  Code doubled = above;
  Instruction &last = doubled.steps.back();
  if (last.code != Opcode::integer_power || last.scale != -1 || last.offset != 1) return false;
  last.number *= 2;
  return std::equal(doubled.steps.begin(), doubled.steps.end(), below.steps.begin(),
                    below.steps.end(),
                    [](const Instruction &a, const Instruction &b) { return tied(a) == tied(b); });
}

Code arithmetic(char sign, const Code &a, const Code &b)
{
  if (sign == '-') return arithmetic('+', a, times(b, -1));
  if (sign == '^')
    return b.is_constant() ? power_of(a, b.value()) : combined({a, b}, Opcode::power);
  if (sign == '/') {
    if (b.is_constant()) return times(a, require_finite(1 / b.value()));
    if (are_rational_switch(a, b)) {
      Code one_plus = a;
      one_plus.steps.back().scale = 1;
      return then(one_plus, Opcode::reciprocal);
    }
    return a.is_constant() ? times(then(b, Opcode::reciprocal), a.value())
                           : combined({a, b}, Opcode::divide);
  }
  if (b.is_constant()) return sign == '+' ? plus(a, b.value()) : times(a, b.value());
  if (a.is_constant()) return arithmetic(sign, b, a);
  return combined({a, b}, sign == '+' ? Opcode::add : Opcode::multiply);
}

Code applied(const std::string &name, const std::vector<Code> &operands)
{
  using O = Opcode;
  static const std::map<std::string, Opcode> functions = {
      {"recip", O::reciprocal}, {"sqrt", O::sqrt}, {"exp", O::exp},     {"log", O::log},
      {"sin", O::sin},          {"cos", O::cos},   {"tan", O::tan},     {"asin", O::asin},
      {"acos", O::acos},        {"atan", O::atan}, {"sinh", O::sinh},   {"cosh", O::cosh},
      {"tanh", O::tanh},        {"erf", O::erf},   {"erfc", O::erfc},   {"step", O::step},
      {"delta", O::delta},      {"abs", O::abs},   {"floor", O::floor}, {"ceil", O::ceil},
      {"atan2", O::atan2},      {"min", O::min},   {"max", O::max},     {"select", O::select}};
  static const std::map<std::string, Opcode> inverted = {
      {"sec", O::cos}, {"csc", O::sin}, {"cot", O::tan}};
  const Code &a = operands[0];
  if (name == "-" && operands.size() == 1) return times(a, -1);
  if (name.size() == 1) return arithmetic(name[0], a, operands.at(1));
  if (name == "pow") return arithmetic('^', a, operands.at(1));
  if (name == "square" || name == "cube") return power_of(a, name == "square" ? 2 : 3);
  if (inverted.count(name) != 0) return then(then(a, inverted.at(name)), O::reciprocal);
  if (functions.count(name) == 0) throw Failure("'" + name + "' is unknown");
  return combined(operands, functions.at(name));
}

Code compiled(const Expression &expression, const FormulaNames &names)
{
  const std::string &name = expression.name;
  if (name.empty()) return constant(expression.number);
  if (expression.operands.empty()) {
    const auto variable = std::find(names.variables.begin(), names.variables.end(), name);
    if (variable != names.variables.end())
      return then({}, Opcode::variable, static_cast<int>(variable - names.variables.begin()));
    if (names.definitions.count(name) == 0) throw Failure("'" + name + "' is unknown");
    Code code = compiled(names.definitions.at(name), names);
    // Marks a root whose operand is never negative, since we have defined it.
    if (code.steps.back().code == Opcode::sqrt) code.steps.back().number = 1;
    return code;
  }
  std::vector<Code> operands;
  operands.reserve(expression.operands.size());
  for (const Expression &operand : expression.operands)
    operands.push_back(compiled(operand, names));
  Code code = applied(name, operands);
  if (!std::all_of(operands.begin(), operands.end(), [](const Code &c) { return c.is_constant(); }))
    return code;
  code.steps.back().is_last = true;
  const Dual<double> no_variable{};
  return constant(interpret(code.steps.data(), &no_variable, true).value);
}

struct Precedes {
  bool operator()(const std::vector<Instruction> &a, const std::vector<Instruction> &b) const
  {
    return std::lexicographical_compare(
        a.begin(), a.end(), b.begin(), b.end(),
        [&](const Instruction &i, const Instruction &j) { return tied(i) < tied(j); });
  }
};

std::mutex kept_mutex;
std::map<std::vector<Instruction>, std::string, Precedes> kept; // With their texts.

} // namespace

const Instruction *compile_formula(const Expression &expression, const FormulaNames &names,
                                   const std::string &text)
{
  std::vector<Instruction> steps = compiled(expression, names).steps;
  steps.back().is_last = true;
  const std::scoped_lock lock(kept_mutex);
  return kept.emplace(std::move(steps), text).first->first.data();
}

std::string text_of(const Instruction *formula)
{
  const std::scoped_lock lock(kept_mutex);
  return kept.at({formula, formula + length_of(formula)});
}

std::string not_finite(const Instruction *formula)
{
  return "the expression '" + text_of(formula) + "', or its slope, is not finite for some site";
}

unsigned sloped_variables_in(const Instruction *formula)
{
  std::vector<unsigned> stack;
  for (int k = 0, length = length_of(formula); k < length; ++k) {
    const Opcode code = formula[k].code;
    if (code <= Opcode::variable)
      stack.push_back(code == Opcode::variable ? 1U << formula[k].number : 0);
    if (code == Opcode::step || code == Opcode::delta || code == Opcode::floor ||
        code == Opcode::ceil)
      stack.back() = 0;
    if (code < Opcode::add) continue;
    // The first operand of select() only chooses between the other two.
    const unsigned bits = stack.back() | stack[stack.size() - 2];
    stack.resize(stack.size() - (code == Opcode::select ? 2 : 1));
    stack.back() = bits;
  }
  return stack.back();
}

unsigned variables_in(const Instruction *formula)
{
  unsigned bits = 0;
  for (int k = 0, length = length_of(formula); k < length; ++k)
    if (formula[k].code == Opcode::variable) bits |= 1U << formula[k].number;
  return bits;
}

} // namespace gpucoord
