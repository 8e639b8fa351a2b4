// Stands in for Lepton in programs that are built without LAMMPS. It reads only what is well
// formed.
#include "core/failure.h"
#include "input/expression.h"

#include <cctype>
#include <sstream>

namespace gpucoord {
namespace {

class Reader {
public:
  explicit Reader(const std::string &text) : in_(text) {}

  Expression sum() { return joined("+-", &Reader::product); }
  int next() { return (in_ >> std::ws).peek(); }

private:
  bool accept(char sign) { return next() == sign && in_.get() == sign; }
  Expression product() { return joined("*/", &Reader::power); }

  Expression joined(const std::string &signs, Expression (Reader::*operand)())
  {
    Expression left = (this->*operand)();
    while (signs.find(static_cast<char>(next())) != std::string::npos)
      left = {std::string(1, static_cast<char>(in_.get())), {left, (this->*operand)()}};
    return left;
  }

  Expression power()
  {
    if (accept('-')) return {"-", {power()}};
    const Expression base = primary();
    return accept('^') ? Expression{"^", {base, power()}} : base;
  }

  Expression primary()
  {
    Expression found;
    if (std::isdigit(next()) != 0) {
      in_ >> found.number;
      return found;
    }
    while (std::isalnum(in_.peek()) != 0) found.name += static_cast<char>(in_.get());
    if (!accept('(')) return found;
    do found.operands.push_back(sum());
    while (accept(','));
    if (!accept(')')) throw Failure("a ')' is missing");
    return found.name.empty() ? found.operands[0] : found;
  }

  std::istringstream in_;
};

} // namespace

Expression parse_expression(const std::string &text)
{
  Reader reader(text);
  Expression expression = reader.sum();
  if (reader.next() != EOF) throw Failure("it goes on after its end");
  return expression;
}

} // namespace gpucoord
