// The reference for order parameters: every pair, complex spherical harmonics, and slopes by finite
// differences. It shares no code with the package.
#pragma once

#include "support/oracle.h"

namespace oracle {

// A way to change the system, and the value's derivative along it.
struct Probe {
  std::vector<Triple> shift;      // Of each atom.
  std::array<double, 6> strain{}; // In the order of the virial.
  double slope = 0;
};

struct OrderAnswer {
  double value = 0;
  double magnitude = 0;       // The sum of the magnitudes of the value's terms.
  std::vector<double> values; // By atom, and zero for one that is not a site.
  std::vector<double> weights;
  std::vector<Probe> probes; // Two move all atoms at random, and the last strains the box.
};

// A script is computes without the word "compute", separated by semicolons, such as
// "q A gpucoord/steinhardt r0 3; l all gpucoord/local dot c_q r0 3". The answer is the last one's.
OrderAnswer evaluate_order(const System &system, const std::string &script);

std::vector<std::string> lines_of(const std::string &script);

} // namespace oracle
