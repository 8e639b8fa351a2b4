// The manual's tolerances, as a GoogleTest assertion.
#pragma once

#include "support/order_oracle.h"

#include <gtest/gtest.h>

#include <cmath>
#include <sstream>

namespace oracle {

constexpr double double_tolerance = 1e-9;
constexpr double mixed_tolerance = 1e-4;

inline double square(double a) { return a * a; }

// Checks the value, the virial, and those per-atom results that `got` has.
inline testing::AssertionResult agrees(const Answer &got, const Answer &want, double tolerance)
{
  double gradient[2] = {};
  double counts[2] = {};
  double virial = 0;
  for (std::size_t i = 0; i < got.gradient.size(); ++i) {
    for (int k = 0; k < 3; ++k) {
      gradient[0] += square(got.gradient[i][k] - want.gradient.at(i)[k]);
      gradient[1] += square(want.gradient[i][k]);
    }
  }
  for (std::size_t i = 0; i < got.counts.size(); ++i) {
    counts[0] += square(got.counts[i] - want.counts.at(i));
    counts[1] += square(want.counts[i]);
  }
  for (int k = 0; k < 6; ++k) virial += square(got.virial[k] - want.virial[k]);

  // In mixed precision, the manual lets a pair at the cutoff fall on either side.
  const Jump excused = tolerance >= mixed_tolerance ? want.at_cutoff : Jump::nothing;
  const struct {
    const char *name;
    double error;
    double scale;
    Jump spoiled_by;
  } checks[] = {{"value", std::abs(got.value - want.value), want.magnitude, Jump::value_and_slope},
                {"gradient", std::sqrt(gradient[0]), std::sqrt(gradient[1]), Jump::slope},
                {"counts", std::sqrt(counts[0]), std::sqrt(counts[1]), Jump::value_and_slope},
                {"virial", std::sqrt(virial), want.virial_magnitude, Jump::slope}};
  for (const auto &check : checks)
    if (excused < check.spoiled_by && !(check.error <= tolerance * check.scale))
      return testing::AssertionFailure()
             << check.name << " is off by " << check.error << " of " << check.scale << " (value "
             << got.value << ", expected " << want.value << ")";
  return testing::AssertionSuccess();
}

// Checks the value, and whichever of the gradient, the virial and the sites' numbers `got` has.
inline testing::AssertionResult agrees(const Answer &got, const OrderAnswer &want, double tolerance,
                                       bool has_virial)
{
  std::ostringstream faults;
  faults.precision(12);
  const auto check = [&](const std::string &name, double is, double should, double scale) {
    if (!(std::abs(is - should) <= tolerance * scale) && faults.tellp() < 400)
      faults << name << " is " << is << ", expected " << should << "; ";
  };
  check("the value", got.value, want.value, want.magnitude);
  for (std::size_t i = 0; i < got.counts.size(); ++i) {
    const std::string of = " of atom " + std::to_string(i);
    check("the weight" + of, got.weights.at(i), want.weights.at(i), 1);
    if (want.weights[i] > tolerance)
      check("the value" + of, got.counts[i], want.values[i], 1 + std::abs(want.values[i]));
  }

  double norm2 = 0;
  for (const Triple &g : got.gradient) norm2 += square(g[0]) + square(g[1]) + square(g[2]);
  for (const Probe &probe : want.probes) {
    const bool strains = probe.shift.empty();
    if (got.gradient.empty() || (strains && !has_virial)) continue;
    double slope = 0;
    for (std::size_t i = 0; i < probe.shift.size(); ++i)
      for (int k = 0; k < 3; ++k) slope += got.gradient.at(i)[k] * probe.shift[i][k];
    for (int k = 0; k < 6; ++k) slope += got.virial[k] * probe.strain[k];
    check(strains ? "the slope along a strain" : "the slope along a shift", slope, probe.slope,
          std::sqrt(norm2) + want.magnitude);
  }
  if (faults.tellp() == 0) return testing::AssertionSuccess();
  return testing::AssertionFailure() << faults.str();
}

} // namespace oracle
