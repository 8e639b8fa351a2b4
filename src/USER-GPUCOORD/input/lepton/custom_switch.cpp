#include "input/custom_switch.h"

#include "core/failure.h"

#include "lepton/Exception.h"
#include "lepton/ExpressionProgram.h"
#include "lepton/Operation.h"
#include "lepton/ParsedExpression.h"
#include "lepton/Parser.h"

#include <algorithm>
#include <mutex>
#include <set>
#include <vector>

namespace gpucoord {
namespace {

using Lepton::Operation;
using Formula = std::vector<Instruction>;

// Lepton's derivative of n nested calls has n^2 operations, and takes n^3 to make.
constexpr std::size_t max_characters = 1000;
constexpr int max_operations = 200;

Formula power(double exponent)
{
  if (exponent != std::floor(exponent) || std::abs(exponent) > 1e6)
    return {{Opcode::real_power, exponent}};
  if (exponent >= 0) return {{Opcode::integer_power, exponent}};
  return {{Opcode::reciprocal}, {Opcode::integer_power, -exponent}};
}

template <class Kind> double value_of(const Operation &operation)
{
  return dynamic_cast<const Kind &>(operation).getValue();
}

Formula translate(const Operation &operation)
{
  static const std::map<Operation::Id, Formula> plain = {
      {Operation::ADD, {{Opcode::add}}},
      {Operation::SUBTRACT, {{Opcode::subtract}}},
      {Operation::MULTIPLY, {{Opcode::multiply}}},
      {Operation::DIVIDE, {{Opcode::divide}}},
      {Operation::POWER, {{Opcode::power}}},
      {Operation::NEGATE, {{Opcode::negate}}},
      {Operation::SQRT, {{Opcode::sqrt}}},
      {Operation::EXP, {{Opcode::exp}}},
      {Operation::LOG, {{Opcode::log}}},
      {Operation::SIN, {{Opcode::sin}}},
      {Operation::COS, {{Opcode::cos}}},
      {Operation::TAN, {{Opcode::tan}}},
      {Operation::SEC, {{Opcode::cos}, {Opcode::reciprocal}}},
      {Operation::CSC, {{Opcode::sin}, {Opcode::reciprocal}}},
      {Operation::COT, {{Opcode::tan}, {Opcode::reciprocal}}},
      {Operation::ASIN, {{Opcode::asin}}},
      {Operation::ACOS, {{Opcode::acos}}},
      {Operation::ATAN, {{Opcode::atan}}},
      {Operation::ATAN2, {{Opcode::atan2}}},
      {Operation::SINH, {{Opcode::sinh}}},
      {Operation::COSH, {{Opcode::cosh}}},
      {Operation::TANH, {{Opcode::tanh}}},
      {Operation::ERF, {{Opcode::erf}}},
      {Operation::ERFC, {{Opcode::erfc}}},
      {Operation::STEP, {{Opcode::step}}},
      {Operation::DELTA, {{Opcode::delta}}},
      {Operation::SQUARE, power(2)},
      {Operation::CUBE, power(3)},
      {Operation::RECIPROCAL, {{Opcode::reciprocal}}},
      {Operation::MIN, {{Opcode::min}}},
      {Operation::MAX, {{Opcode::max}}},
      {Operation::ABS, {{Opcode::abs}}},
      {Operation::FLOOR, {{Opcode::floor}}},
      {Operation::CEIL, {{Opcode::ceil}}},
      {Operation::SELECT, {{Opcode::select}}}};
  switch (operation.getId()) {
    case Operation::CONSTANT: return {{Opcode::constant, value_of<Operation::Constant>(operation)}};
    case Operation::ADD_CONSTANT:
      return {{Opcode::add_constant, value_of<Operation::AddConstant>(operation)}};
    case Operation::MULTIPLY_CONSTANT:
      return {{Opcode::multiply_constant, value_of<Operation::MultiplyConstant>(operation)}};
    case Operation::POWER_CONSTANT: return power(value_of<Operation::PowerConstant>(operation));
    default: break;
  }
  if (operation.getId() == Operation::VARIABLE && operation.getName() == "x") return {{Opcode::x}};
  const auto found = plain.find(operation.getId());
  if (found == plain.end()) throw Failure("'" + operation.getName() + "' is unknown");
  return found->second;
}

void append(const Lepton::ExpressionProgram &program, Formula &formula)
{
  // The value lies beneath while the slope is formed.
  if (program.getStackSize() >= formula_stack_size) throw Failure("it is nested too deeply");
  for (int k = 0; k < program.getNumOperations(); ++k)
    for (const Instruction &step : translate(program.getOperation(k))) {
      if (!std::isfinite(step.constant)) throw Failure("a constant in it is not finite");
      formula.push_back(step);
    }
}

Formula compile(const std::string &expression, std::map<std::string, double> constants)
{
  // Lepton expands definitions in place, so each could double the length.
  if (expression.find(';') != std::string::npos) throw Failure("it must not have a ';'");
  constants.emplace("pi", M_PI);
  const Lepton::ParsedExpression parsed = Lepton::Parser::parse(expression + "; x2 = x^2");
  if (parsed.createProgram().getNumOperations() > max_operations)
    throw Failure("it has more than " + std::to_string(max_operations) + " operations");
  const Lepton::ParsedExpression function = parsed.optimize(constants);
  Formula formula;
  append(function.createProgram(), formula);
  append(function.differentiate("x").optimize().createProgram(), formula);
  formula.push_back({Opcode::finish});
  return formula;
}

// Switches are copied freely, also into kernels, so each distinct formula is kept for good.
const Instruction *keep(Formula formula)
{
  struct Precedes {
    bool operator()(const Formula &a, const Formula &b) const
    {
      return std::lexicographical_compare(
          a.begin(), a.end(), b.begin(), b.end(), [](const Instruction &i, const Instruction &j) {
            return std::pair(i.code, i.constant) < std::pair(j.code, j.constant);
          });
    }
  };
  static std::mutex mutex;
  static std::set<Formula, Precedes> kept;
  const std::scoped_lock lock(mutex);
  return kept.insert(std::move(formula)).first->data();
}

} // namespace

Switch custom_switch(const std::string &expression, const std::map<std::string, double> &constants)
{
  if (expression.size() > max_characters)
    throw Failure("an expression may have at most " + std::to_string(max_characters) +
                  " characters");
  const std::string what = "the expression '" + expression + "' can't be used: ";
  Switch function;
  function.shape.kind = SwitchKind::custom;
  try {
    function.shape.formula = keep(compile(expression, constants));
  } catch (const Lepton::Exception &error) {
    throw Failure(what + error.what());
  } catch (const Failure &error) {
    throw Failure(what + error.what());
  }
  return function;
}

} // namespace gpucoord
