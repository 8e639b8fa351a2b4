// The biases of one variable. To add one, give it a row in the table of restraint.cpp.
#pragma once

#include "bias/colvar_file.h"
#include "core/arguments.h"
#include "graph/colvar.h"

#include <array>
#include <string>
#include <vector>

namespace gpucoord {

// Restart files have room for this many.
constexpr std::size_t max_restraint_parameters = 3;
using RestraintParameters = std::array<double, max_restraint_parameters>;

struct RestraintKind {
  struct Parameter {
    const char *name;
    double if_null; // What NULL stands for; zero if it isn't allowed.
  };

  const char *name;
  int restart_code; // Never reused or changed.
  std::vector<Parameter> parameters;
  OutputAdjoint (*adjoint)(const RestraintParameters &p);

  [[nodiscard]] ValueAndSlope<double> energy(double s, const RestraintParameters &p) const;
};

const std::vector<RestraintKind> &restraint_kinds();

struct RestraintSettings {
  const RestraintKind *kind = nullptr;
  std::string compute;
  RestraintParameters constants{};
  std::array<std::string, max_restraint_parameters> variables; // Where not empty, these rule.
  PrintSettings print;
};

// `arguments` start after the bias's name.
RestraintSettings parse_restraint(const RestraintKind &kind, Arguments arguments);

// The work done on the system by changing a restraint's parameters.
struct Work {
  double total = 0;
  bool started = false;
  RestraintParameters last{};

  void advance(const RestraintKind &kind, double s, const RestraintParameters &now);
};

} // namespace gpucoord
