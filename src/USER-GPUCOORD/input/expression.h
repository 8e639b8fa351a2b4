// Users' expressions.
#pragma once

#include "core/formula_compiler.h"
#include "core/switching.h"

namespace gpucoord {

// input/lepton/ defines this wherever LAMMPS's sources are at hand, and the engine's tests have a
// stand-in. Throws a Failure that says what is wrong with the syntax.
Expression parse_expression(const std::string &text);

// It may also use pi. Throws a Failure that names the expression, and what is wrong with it.
const Instruction *formula_of(const std::string &text, FormulaNames names);
// The same for a tree, which `text` stands for in messages.
const Instruction *formula_of(const Expression &expression, FormulaNames names,
                              const std::string &text);
// Throws if it is past the limits of a formula.
Expression checked_expression(const std::string &text);
void require_short(const Expression &expression);

// Those of an expression in `r`, for Switch::of_square().
FormulaNames names_of_distance();
// Those of ops/pair_expression.h, with these names for the values.
FormulaNames names_of_pair(const std::vector<std::string> &values);

// The expression is in x, and may use x2 for x^2, and the given constants. The result has r0 = 1,
// d0 = 0 and no cutoff.
Switch custom_switch(const std::string &text, const std::map<std::string, double> &constants = {});

} // namespace gpucoord
