// The manual's tolerances, as a GoogleTest assertion.
#pragma once

#include "support/oracle.h"

#include <gtest/gtest.h>

#include <cmath>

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

} // namespace oracle
