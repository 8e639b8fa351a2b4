// The reference: every pair, by the manual's formulas. It shares no code with the package.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace oracle {

using Triple = std::array<double, 3>;

struct Atom {
  std::int64_t id = 0;
  Triple x{};
  std::array<int, 3> image{};
  int mask = 1;
  std::int64_t molecule = 0;
  double mass = 1;
};

struct System {
  Triple lo{};
  std::array<Triple, 3> edge{};
  std::array<bool, 3> periodic{true, true, true};
  std::map<std::string, int> group_bit;
  std::vector<Atom> atoms;
};

// What changes at once if a pair within float rounding of the cutoff crosses it.
enum class Jump : std::uint8_t { nothing, slope, value_and_slope };

struct Answer {
  double value = 0;
  double magnitude = 0; // The sum of the magnitudes of the value's terms.
  std::vector<Triple> gradient;
  std::vector<double> counts;
  std::vector<double> weights;    // Of an order parameter's sites, whose values are the counts.
  std::array<double, 6> virial{}; // Separation times gradient.
  double virial_magnitude = 0;
  Jump at_cutoff = Jump::nothing;
};

// `definition` is a compute's words after its ID, such as "A gpucoord group B r0 3".
Answer evaluate(const System &system, const std::string &definition);

std::vector<std::string> split(const std::string &text);

} // namespace oracle
