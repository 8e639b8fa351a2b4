// Seeded choices of variables, for the engine tests and the LAMMPS tests alike.
#pragma once

#include <random>
#include <string>
#include <vector>

namespace oracle {

// Draws without the standard distributions, whose results differ between libraries.
class Dice {
public:
  explicit Dice(unsigned seed) : engine_(seed) {}

  double between(double lo, double hi)
  {
    return lo + (hi - lo) * static_cast<double>(engine_() >> 11U) / 0x1p53;
  }
  int below(int count) { return static_cast<int>(engine_() % count); }
  std::string pick(const std::vector<std::string> &options)
  {
    return options[below(static_cast<int>(options.size()))];
  }

private:
  std::mt19937_64 engine_;
};

inline const std::vector<std::string> switches_with_cutoff = {
    "r0 2.5 cutoff 5",
    "r0 2.2 tolerance 0.01",
    "r0 3 nn 12 mm 24 cutoff 4.5",
    "r0 3 nn 2 cutoff 5",
    "r0 3 nn 8 mm 14 cutoff 5",
    "r0 2 nn 5 mm 9 d0 0.6 cutoff 5",
    "r0 2.5 nn 1 mm 2 cutoff 4",
    "r0 1.2 d0 2 nn 6 mm 10 cutoff 5",
    "r0 2.4 nn 6 mm 18 cutoff 5",
    "r0 3 nn 50 mm 100 cutoff 4",
    "r0xyz 1.5 2 2.5 tolerance 0.02",
    "switch exp r0 0.8 d0 1.5 cutoff 5",
    "switch gaussian r0 1.2 d0 1 tolerance 0.004",
    "switch tanh r0 1.5 d0 0.5 cutoff 5",
    "switch smap r0 2 a 2.5 b 3.5 d0 0.3 cutoff 5",
    "switch cosinus r0 2.5 d0 2",
    "switch cubic d0 2 cutoff 4.8"};

inline const std::vector<std::string> reductions = {"reduce mean",
                                                    "reduce lessthan 2 4 10",
                                                    "reduce morethan 2.5 6 12",
                                                    "reduce morethan 2 3 7 nmax 4",
                                                    "reduce moment 2",
                                                    "reduce moment 3",
                                                    "reduce softmax 0.3",
                                                    "reduce softmin 0.002"};

// Not drawn at random, since no tolerance holds for them on every system.
inline const std::vector<std::string> further_reductions = {
    "reduce between 2 4 0.7",
    "reduce between 2 4 1.5 triangular",
    "reduce lowest",
    "reduce highest",
    "reduce min 3",
    "reduce min 5000",
    "reduce lessthan { switch cubic d0 1 cutoff 9 }",
    "reduce morethan { switch smap r0 2 d0 0.1 a 4 b 6 }",
    "reduce morethan { r0 2 d0 0.1 nn 3 cutoff 7 }",
    "reduce lessthan { switch custom exp(-x)*cos(x) r0 6 cutoff 8 }"};

inline const std::vector<std::string> further_switches = {
    "switch q beta 2 ref 2 cutoff 5", "switch q beta 5 ref 2.5 lambda 1.4 d0 1 tolerance 0.01",
    "switch custom exp(-x)*cos(x) r0 2 d0 0.5 cutoff 5", "switch custom exp(-x)*cos(x) r0 3"};

// On groups A and B.
inline std::string random_variable(Dice &dice)
{
  std::string text = "A gpucoord ";
  text += dice.below(6) == 0 ? dice.pick({"r0 2.5", "r0 2 nn 3 mm 8", "r0xyz 2 3 2.5"})
                             : dice.pick(switches_with_cutoff);
  const int kind = dice.below(8);
  if (kind == 0) return text + " group B center " + dice.pick({"group1", "group2", "both"});
  text += kind < 4 ? " group B" : "";
  text += dice.below(3) == 0 ? " exclude molecule" : "";
  return text + (dice.below(3) == 0 ? " " + dice.pick(reductions) : "");
}

} // namespace oracle
