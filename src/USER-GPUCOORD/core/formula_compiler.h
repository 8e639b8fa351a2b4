// From an expression's tree to its formula.
#pragma once

#include "core/formula.h"

#include <map>
#include <string>
#include <vector>

namespace gpucoord {

// An operator or a function with its operands, or else a name, or else a number.
struct Expression {
  std::string name;
  std::vector<Expression> operands;
  double number = 0;
};

inline Expression number_of(double value) { return {"", {}, value}; }
inline Expression call(const char *name, const Expression &a) { return {name, {a}}; }
inline Expression operator+(const Expression &a, const Expression &b) { return {"+", {a, b}}; }
inline Expression operator-(const Expression &a, const Expression &b) { return {"-", {a, b}}; }
inline Expression operator*(const Expression &a, const Expression &b) { return {"*", {a, b}}; }
inline Expression operator/(const Expression &a, const Expression &b) { return {"/", {a, b}}; }
inline Expression operator*(double a, const Expression &b) { return number_of(a) * b; }
inline Expression power(const Expression &a, double b) { return {"^", {a, number_of(b)}}; }

struct FormulaNames {
  std::vector<std::string> variables; // In the order in which the formula is given them.
  std::map<std::string, Expression> definitions;
};

// Formulas are copied freely, also into kernels, so each is kept for good, and equal ones have one
// address. Throws if a name is unknown or a constant is not finite.
const Instruction *compile_formula(const Expression &expression, const FormulaNames &names,
                                   const std::string &text);

// The first text that was compiled to it.
std::string text_of(const Instruction *formula);

// The message for one that has given a number that is not finite.
std::string not_finite(const Instruction *formula);

// A bit for each variable that it reads.
unsigned variables_in(const Instruction *formula);

// The same for those that it changes smoothly with, and not only in steps.
unsigned sloped_variables_in(const Instruction *formula);

} // namespace gpucoord
