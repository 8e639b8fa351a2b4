// The expressions of the tests, written out in C++, so that the oracle needs no parser.
#pragma once

#include "support/oracle_parts.h"

#include <stdexcept>

namespace oracle {

using Variables = std::map<std::string, Real>;

inline Real evaluate_expression(const std::string &text, const Variables &variables)
{
  const auto v = [&](const char *name) { return variables.at(name); };
  const auto bell = [&] { return std::exp(-v("r") * v("r") / 8); };
  if (text == "1*exp(-r^2/8)") return bell();
  for (const char *axis : {"dx", "dy", "dz"})
    if (text == axis + std::string("*exp(-r^2/8)")) return v(axis) * bell();
  if (text == "sin(2.7*r)/(2.7*r)") return std::sin(2.7L * v("r")) / (2.7L * v("r"));
  if (text == "(1-(r/3)^6)/(1-(r/3)^12)")
    return (1 - std::pow(v("r") / 3, 6)) / (1 - std::pow(v("r") / 3, 12));
  if (text == "(dx*dy+dz+2)/r^2") return (v("dx") * v("dy") + v("dz") + 2) / (v("r") * v("r"));
  if (text == "wi*wj*exp(-r^2/8)") return v("wi") * v("wj") * bell();
  if (text == "wj^2*exp(-r^2/8)") return v("wj") * v("wj") * bell();
  if (text == "(ui-wj)^2*(3+dz)/r") return std::pow(v("ui") - v("wj"), 2) * (3 + v("dz")) / v("r");
  if (text == "(cosij+0.5)^2*exp(-r^2/8)") return std::pow(v("cosij") + 0.5L, 2) * bell();
  if (text == "wi*cosij+wj/r") return v("wi") * v("cosij") + v("wj") / v("r");
  if (text == "w*tanh(u)") return v("w") * std::tanh(v("u"));
  if (text == "1/(1+w)") return 1 / (1 + v("w"));
  if (text == "sqrt(a^2+b^2+c^2)/n") return std::hypot(v("a"), v("b"), v("c")) / v("n");
  throw std::invalid_argument("the oracle doesn't know the expression " + text);
}

} // namespace oracle
