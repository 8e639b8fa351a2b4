#include "core/pair_term.h"
#include "input/keywords.h"
#include "kernels/cell_grid.h"
#include "ops/coordination.h"
#include "support/oracle.h"
#include "support/random_cases.h"

#include <gtest/gtest.h>

#include <map>

namespace gpucoord {
namespace {

// The forms in float run only on a GPU, but the arithmetic is the same here.
TEST(Switching, FloatIsAccurateAtAndNearR0)
{
  oracle::System dimer{
      {}, {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}}, {false, false, false}, {{"A", 1}}, {{1}, {2}}};
  std::vector<std::string> functions = oracle::switches_with_cutoff;
  functions.insert(functions.end(), {"r0 3 nn 99 mm 100", "r0 3 nn 1 mm 100", "r0 3 nn 7 mm 9",
                                     "switch smap r0 3 a 100 b 1"});
  for (const std::string &text : functions) {
    const Graph graph = parse_coordination("A", Arguments(oracle::split(text))).graph;
    const Switch function = graph.as<Coordination>(graph.last())->function;
    for (const double x : {0.6, 0.9, 0.999, 0.99999, 1.0, 1.00001, 1.001, 1.1}) {
      const auto r = static_cast<float>((function.d0 + x * function.r0) / function.metric.x);
      dimer.atoms[0].x[0] = r;
      const oracle::Answer want = oracle::evaluate(dimer, "A gpucoord " + text);
      // Relative accuracy means nothing where the function itself ends.
      const double floor = function.shape.ends_at_one() ? 1e-6 : 0;
      with_form<float>(function, 1, [&](const auto &form) {
        const PairTerm<float> term = pair_term(form, Vec3f{r, 0, 0}, true);
        EXPECT_NEAR(term.value * form.scales.value, want.value, 2e-5 * want.value + floor)
            << text << " at " << x;
        EXPECT_NEAR(term.gradient().x * form.scales.gradient.x, want.gradient[0][0],
                    -2e-5 * want.gradient[0][0] + floor)
            << text << " at " << x;
      });
    }
  }
}

TEST(Hilbert, VisitsEveryCellOnceByNeighbouringSteps)
{
  constexpr int bits = 4;
  constexpr int side = 1 << bits;
  std::map<std::uint64_t, Vec3<int>> curve;
  for (int k = 0; k < side * side * side; ++k) {
    const Vec3<int> cell{k % side, k / side % side, k / side / side};
    curve[hilbert_index(as<std::uint32_t>(cell), bits)] = cell;
  }
  ASSERT_EQ(curve.size(), side * side * side);
  for (std::uint64_t k = 1; k < curve.size(); ++k)
    ASSERT_EQ(norm2(curve.at(k) - curve.at(k - 1)), 1) << k;
}

TEST(CellGrid, TakesAnAtomsCellFromItsBinAndMeasuresHowFarItHasLeft)
{
  const Box box{{}, {{16, 0, 0}, {0, 16, 0}, {0, 0, 16}}, {true, true, true}};
  const int bin_of_atom[] = {0, 1};
  const Bins bins{{2, 2, 2}, {0, 0, 0}, {2, 2, 2}, bin_of_atom, 2};
  const CellGrid grid(box, bins, 7, 100, 100);
  const auto place = [&](double x, int atom) {
    return grid.fine_cell({x, 1.5, 1.5}, grid.cells_of_bin(bins, bin_of_atom[atom]));
  };
  ASSERT_TRUE(grid.from_bins);
  for (const double x : {7.9, 8.1, 9.5}) {
    EXPECT_EQ(place(x, 0).index.x >> grid.fine_bits, 0);
    EXPECT_EQ(place(x, 1).index.x >> grid.fine_bits, 1);
    EXPECT_NEAR(place(x, 0).outside, std::max(x - 8, 0.0), 1e-12);
    EXPECT_NEAR(place(x, 1).outside, std::max(8 - x, 0.0), 1e-12);
  }
}

TEST(NearestImage, MatchesAnExhaustiveSearchAtAnyTilt)
{
  oracle::Dice dice(1);
  for (int trial = 0; trial < 3000; ++trial) {
    Box box;
    oracle::System system{{}, {}, {}, {{"A", 1}, {"B", 2}}, {{1}, {2, {}, {}, 2}}};
    for (int k = 0; k < 3; ++k) {
      for (int c = 0; c <= k; ++c)
        system.edge[k][c] = c == k ? dice.between(1, 10) : dice.between(-25, 25);
      box.edge[k] = {system.edge[k][0], system.edge[k][1], system.edge[k][2]};
      box.periodic[k] = system.periodic[k] = dice.below(6) != 0;
      system.atoms[1].x[k] = dice.between(-30, 30);
    }
    const oracle::Triple &d = system.atoms[1].x;
    const double found = norm(NearestImage(box, no_cutoff)(Vec3d{d[0], d[1], d[2]}));
    ASSERT_NEAR(found, oracle::evaluate(system, "A gpucoord/distance B").value, 1e-10)
        << "trial " << trial;
  }
}

} // namespace
} // namespace gpucoord
