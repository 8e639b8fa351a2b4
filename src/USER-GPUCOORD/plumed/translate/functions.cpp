#include "plumed/translate/functions.h"

#include "input/expression.h"

#include <algorithm>
#include <numeric>

namespace gpucoord {

namespace {

void add_factors(const Expression &expression, Words &names)
{
  if (expression.operands.empty()) names.push_back(expression.name);
  if (expression.name != "*" && expression.name != "/") return;
  add_factors(expression.operands[0], names);
  if (expression.name == "*") add_factors(expression.operands[1], names);
}

} // namespace

Expression substituted(const Expression &expression,
                       const std::function<std::optional<Expression>(const std::string &)> &replace)
{
  if (expression.operands.empty())
    return expression.name.empty() ? expression : replace(expression.name).value_or(expression);
  Expression made{expression.name, {}};
  for (const Expression &operand : expression.operands)
    made.operands.push_back(substituted(operand, replace));
  return made;
}

PlumedFunction::PlumedFunction(PlumedSource &source, std::size_t arguments)
    : oracle_(source.oracle), variables_(arguments)
{
  PlumedKeywords &in = source.in;
  if (in.text("PERIODIC").value_or("NO") != "NO") throw Failure("we take it only with PERIODIC=NO");
  for (std::size_t k = 0; k < arguments; ++k)
    variables_[k] = k < 3 ? std::string(1, "xyz"[k]) : "x" + std::to_string(k);
  if (source.action.name == "COMBINE") {
    read_combination(in);
    return;
  }
  const bool is_outer = source.action.name == "OUTER_PRODUCT";
  text_ = is_outer ? in.text("FUNC").value_or("x*y") : in.required_text("FUNC");
  if (is_outer && (text_ == "min" || text_ == "max")) text_ += "(x,y)";
  variables_ = in.list("VAR").value_or(variables_);
  if (variables_.size() != arguments) throw Failure("its VAR doesn't match its ARG");
  expression_ = checked_expression(text_);
  is_guarded_ = arguments > 1 && !is_outer;
}

void PlumedFunction::read_combination(PlumedKeywords &in)
{
  const auto read = [&](const std::string &key, double usual) {
    std::vector<double> numbers = in.numbers(key);
    if (numbers.empty()) numbers.assign(variables_.size(), usual);
    if (numbers.size() != variables_.size()) throw Failure("its " + key + " don't match its ARG");
    return numbers;
  };
  const std::vector<double> coefficients = read("COEFFICIENTS", 1);
  const std::vector<double> parameters = read("PARAMETERS", 0);
  const std::vector<double> powers = read("POWERS", 1);
  const double total =
      in.flag("NORMALIZE") ? std::accumulate(coefficients.begin(), coefficients.end(), 0.0) : 1;
  text_ = "a combination";
  for (std::size_t k = 0; k < variables_.size(); ++k)
    expression_ = expression_ +
                  coefficients[k] / total *
                      power(Expression{variables_[k], {}} - number_of(parameters[k]), powers[k]);
}

Expression PlumedFunction::of(const std::vector<Expression> &arguments) const
{
  Expression made = substituted(expression_, [&](const std::string &name) {
    const auto found = std::find(variables_.begin(), variables_.end(), name);
    if (found != variables_.end()) return arguments[found - variables_.begin()];
    const double constant = oracle_.number(name);
    if (!std::isfinite(constant)) throw Failure("'" + name + "' is unknown in " + text_);
    return number_of(constant);
  });
  require_short(made);
  return made;
}

Expression PlumedFunction::guarded(const std::vector<Expression> &arguments) const
{
  if (!is_guarded_) return of(arguments);
  Words factors;
  add_factors(expression_, factors);
  Expression any_size = number_of(0);
  std::optional<Expression> product;
  for (std::size_t k = 0; k < arguments.size(); ++k) {
    any_size = any_size + call("abs", arguments[k]);
    if (std::count(factors.begin(), factors.end(), variables_[k]) != 0)
      product = product ? *product * arguments[k] : arguments[k];
  }
  return {"select", {product.value_or(any_size), of(arguments), number_of(0)}};
}

double PlumedFunction::at(const std::vector<double> &arguments) const
{
  std::vector<Expression> names;
  std::vector<Dual<double>> values;
  for (std::size_t k = 0; k < arguments.size(); ++k) {
    names.push_back({variables_[k], {}});
    values.push_back({arguments[k], 0});
  }
  return interpret(formula_of(guarded(names), {variables_, {}}, text_), values.data(), true).value;
}

} // namespace gpucoord
