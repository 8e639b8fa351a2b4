// One evaluation of each kind of variable against the oracle.
#include "engine/harness.h"

#include <cstdio>
#include <fstream>

#include <unistd.h>

namespace engine_test {
namespace {

using Values = EngineTest;
FOR_ALL_TARGETS(Values);

TEST_P(Values, GroupSizesAroundTheTileEdges)
{
  Dice dice(1);
  const int sizes[] = {0, 1, 7, 8, 9, 63, 64, 65};
  for (const int a : sizes) {
    EXPECT_TRUE(matches_oracle(random_system(dice, a + 3, a, 0, 11), "A gpucoord r0 2.5 cutoff 5"))
        << a;
    for (const int b : sizes)
      EXPECT_TRUE(matches_oracle(random_system(dice, a + b, a, b, 11),
                                 "A gpucoord group B r0 2.5 cutoff 5"))
          << a << " by " << b;
  }
}

TEST_P(Values, TakesTheRequestedPath)
{
  Dice dice(2);
  const System system = random_system(dice, 100, 100, 0, 12);
  Subject subject(GetParam(), "A gpucoord r0 2.5 cutoff 5", system);
  subject.evaluate(system);
  EXPECT_STREQ(subject.plan().path, GetParam().wants_tiles() ? "tiles" : "points");
  EXPECT_EQ(subject.plan().mixed, GetParam().is_mixed());
}

TEST_P(Values, OverlappingGroupsCountSharedPairsTwice)
{
  Dice dice(3);
  EXPECT_TRUE(
      matches_oracle(random_system(dice, 150, 100, 100, 14), "A gpucoord group B r0 2.5 cutoff 5"));
  const System same = random_system(dice, 90, 90, 90, 14);
  const double twice =
      Subject(GetParam(), "A gpucoord group B r0 2.5 cutoff 5", same).evaluate(same).value;
  const double once = Subject(GetParam(), "A gpucoord r0 2.5 cutoff 5", same).evaluate(same).value;
  EXPECT_NEAR(twice, 2 * once, 1e-6 * once);
}

TEST_P(Values, EverySwitchingFunction)
{
  Dice dice(4);
  const System system = random_system(dice, 130, 70, 80, 15, Shape::tilted);
  for (const std::string &function : oracle::switches_with_cutoff)
    EXPECT_TRUE(matches_oracle(system, "A gpucoord group B " + function));
  for (const std::string function :
       {"r0 3 cutoff 4 stretch no", "r0 3", "r0 1 nn 100", "r0xyz 2 3 4", "switch exp r0 0.1",
        "switch smap r0 2 a 100 b 1", "r0 1 d0 5 cutoff 3 stretch no", "r0 9 cutoff 4"})
    EXPECT_TRUE(matches_oracle(system, "A gpucoord " + function));
}

TEST_P(Values, EveryCentreWithAndWithoutACutoff)
{
  Dice dice(5);
  for (const Shape shape : {Shape::cubic, Shape::tilted})
    for (const auto &[a, b] : {std::pair{1, 1}, {5, 70}, {70, 5}, {60, 60}})
      for (const char *centre : {"none", "group1", "group2", "both"})
        for (const char *rest : {"", " cutoff 9", " cutoff 4 weight equal"})
          EXPECT_TRUE(
              matches_oracle(random_system(dice, 80, a, b, 11, shape),
                             std::string("A gpucoord group B r0 3 center ") + centre + rest));
}

TEST_P(Values, ACentreOwnsNoPairList)
{
  Dice dice(6);
  const System system = random_system(dice, 50, 5, 45, 14);
  Subject subject(GetParam(), "A gpucoord group B r0 3 cutoff 5 center group1", system);
  subject.evaluate(system);
  EXPECT_STREQ(subject.plan().path, "points");
  EXPECT_EQ(subject.plain->cost(0).list_bytes, 0);
}

TEST_P(Values, EveryReduction)
{
  Dice dice(7);
  for (const std::string &reduction : oracle::reductions) {
    for (const auto &[a, b] : {std::pair{90, 40}, {5, 120}, {1, 40}})
      EXPECT_TRUE(matches_oracle(random_system(dice, 120, a, b, 13),
                                 "A gpucoord group B r0 2.5 cutoff 5 " + reduction));
    const System system = random_system(dice, 120, 100, 4, 15, Shape::tilted);
    EXPECT_TRUE(matches_oracle(system, "A gpucoord r0 2.5 cutoff 5 " + reduction));
    EXPECT_TRUE(matches_oracle(system, "A gpucoord group B center group2 r0 4 " + reduction));
  }
}

TEST_P(Values, FormulasAndFurtherReductions)
{
  Dice dice(16);
  const System system = random_system(dice, 130, 70, 80, 12, Shape::tilted);
  for (const std::string &function : oracle::further_switches)
    EXPECT_TRUE(matches_oracle(system, "A gpucoord group B " + function));
  for (const std::string &reduction : oracle::further_reductions)
    for (const std::string second : {"", "group B "})
      EXPECT_TRUE(matches_oracle(system, "A gpucoord " + second + "r0 2.5 cutoff 5 " + reduction));
  // Some sites have no neighbour.
  for (const std::string reduction : {"min 20", "lowest"})
    EXPECT_TRUE(matches_oracle(system, "A gpucoord r0 1 cutoff 1.5 reduce " + reduction));
  for (const std::string reduction : {"sum", "morethan 2 6 12", "lowest"})
    EXPECT_NE(failure_of(system, "A gpucoord switch custom sqrt(1-x) r0 2 reduce " + reduction)
                  .find("undefined"),
              std::string::npos);
}

TEST_P(Values, EveryReductionOverPairs)
{
  Dice dice(17);
  std::vector<std::string> reductions = oracle::further_reductions;
  reductions.insert(reductions.end(), oracle::reductions.begin(), oracle::reductions.end());
  reductions.emplace_back("reduce sum");
  const System overlapping = random_system(dice, 40, 25, 30, 9, Shape::tilted);
  const System lopsided = random_system(dice, 1100, 2, 1100, 20);
  for (const std::string &reduction : reductions) {
    for (const std::string second : {"B ", "NULL ", "all ids2 3,1,3 pbc no "})
      EXPECT_TRUE(matches_oracle(overlapping, "A gpucoord/distance " + second + reduction));
    EXPECT_TRUE(matches_oracle(lopsided, "A gpucoord/distance B " + reduction));
  }
  EXPECT_EQ(failure_of(overlapping, "all gpucoord/distance all ids1 3 ids2 3 reduce lowest"),
            "'reduce' needs a pair of two different sites, but has none");
}

TEST_P(Values, ManySitesOnBothSidesWithoutACutoff)
{
  Dice dice(19);
  const System system = random_system(dice, 200, 130, 101, 14, Shape::tilted);
  for (const std::string second : {"", " group B"})
    for (const std::string reduction : {"", " reduce moment 3"})
      EXPECT_TRUE(matches_oracle(system, "A gpucoord" + second + " r0 2.5" + reduction));
  for (const std::string second : {"B", "NULL"})
    EXPECT_TRUE(matches_oracle(system, "A gpucoord/distance " + second + " reduce moment 2"));
}

// A CPU takes the rows in bands, and the columns in slices and blocks.
TEST_P(Values, ThousandsOfSitesWithoutACutoff)
{
  Dice dice(20);
  EXPECT_TRUE(matches_oracle(random_system(dice, 1100, 1100, 0, 30), "A gpucoord r0 2.5"));
  EXPECT_TRUE(matches_oracle(random_system(dice, 4300, 3, 4300, 50), "A gpucoord group B r0 2.5"));
}

TEST_P(Values, TiesShareTheGradient)
{
  Dice dice(18);
  System line = random_system(dice, 3, 3, 0, 20);
  for (int i = 0; i < 3; ++i) line.atoms[i].x = {0.1 + 1.1 * i, 2, 3};
  const std::string definition = "A gpucoord/distance NULL reduce lowest";
  const Answer got = Subject(GetParam(), definition, line).evaluate(line);
  EXPECT_NEAR(got.value, 1.1, 1e-14);
  for (int i = 0; i < 3; ++i) EXPECT_NEAR(got.gradient[i][0], 0.5 * (i - 1), 1e-14);
}

TEST_P(Values, FixedPointsAndDistances)
{
  Dice dice(8);
  const System system = random_system(dice, 80, 50, 40, 12, Shape::sheared);
  for (const char *definition :
       {"A gpucoord point 40 2 -6 r0 3", "A gpucoord point 1 2 3 r0 3 center group1",
        "A gpucoord point 1 2 3 r0 3 cutoff 6 reduce softmax 0.1", "A gpucoord/distance B",
        "A gpucoord/distance B weight equal", "A gpucoord/distance B component y",
        "A gpucoord/distance A"})
    EXPECT_TRUE(matches_oracle(system, definition));
}

TEST_P(Values, SitesByIdByMoleculeAndAsChains)
{
  Dice dice(13);
  for (const Shape shape : {Shape::cubic, Shape::sheared, Shape::slab}) {
    System system = random_system(dice, 400, 300, 350, 14, shape);
    for (oracle::Atom &atom : system.atoms) atom.molecule = 1 + dice.below(atom.id < 100 ? 2 : 70);
    std::swap(system.atoms[3], system.atoms[200]);
    for (const std::string keywords :
         {"all gpucoord ids1 1,7,11-301:6 ids2 5-201:2",
          "all gpucoord ids1 9,3,9,21-99:2 reduce moment 2",
          "all gpucoord ids1 41,3,77 group B center group1 whole chain",
          "A gpucoord group B center both whole chain weight equal",
          "A gpucoord center group1 per molecule", "A gpucoord group A center both per molecule",
          "A gpucoord center group1 per molecule whole chain reduce morethan 2 6 12",
          "A gpucoord group B center both per molecule weight equal reduce softmax 1",
          "A gpucoord ids2 1-399:2 center group2 per molecule whole chain", "A gpucoord pbc no",
          "A gpucoord group B pbc no center group2", "A gpucoord truncate 4",
          "A gpucoord truncate 6"})
      EXPECT_TRUE(matches_oracle(system, keywords + " r0 3 cutoff 5"));
    for (const char *definition : {"all gpucoord/distance all ids1 1-9:2 ids2 301,13 whole chain",
                                   "A gpucoord/distance B pbc no component z"})
      EXPECT_TRUE(matches_oracle(system, definition));
  }
}

TEST_P(Values, CentresOfMoleculesTakeTiles)
{
  Dice dice(14);
  System system = random_system(dice, 300, 300, 0, 14);
  const std::string definition = "A gpucoord center group1 per molecule r0 3 cutoff 5";
  EXPECT_EQ(failure_of(system, definition),
            "'per molecule' needs molecule IDs, but group 'A' has an atom without one");
  EXPECT_EQ(failure_of(system, "A gpucoord ids2 1,3,4,6 r0 3"), "there is no atom 4");
  for (oracle::Atom &atom : system.atoms) atom.molecule = 1 + atom.id / 6;
  Subject subject(GetParam(), definition, system);
  subject.evaluate(system);
  EXPECT_STREQ(subject.plan().path, GetParam().wants_tiles() ? "tiles" : "points");
}

TEST_P(Values, EveryPairOfSmallPowers)
{
  Dice dice(15);
  const System system = random_system(dice, 40, 40, 0, 11);
  for (int n = 1; n < 13; ++n)
    for (const int m : {n + 1, n + 2, 2 * n, 2 * n + 3, 3 * n, 40})
      EXPECT_TRUE(matches_oracle(system, "A gpucoord cutoff 5 nn " + std::to_string(n) + " mm " +
                                             std::to_string(m) +
                                             (dice.below(2) == 0 ? " r0 3" : " r0 1.5 d0 1.5")));
}

TEST_P(Values, ListedPairs)
{
  Dice dice(9);
  System system = random_system(dice, 200, 200, 0, 12, Shape::tilted);
  const std::string file = testing::TempDir() + "pairs." + std::to_string(getpid());
  {
    std::ofstream out(file);
    for (int i = 0; i < 150; ++i)
      for (int j = i + 1; j < 150; j += 1 + dice.below(30))
        out << 2 * j + 1 << ' ' << 2 * i + 1 << '\n';
  }
  for (const char *rest : {" r0 3", " r0 2 d0 1 cutoff 6 exclude molecule"}) {
    Subject subject(GetParam(), "A gpucoord pairs " + file + rest, system);
    EXPECT_TRUE(subject.matches_oracle(system));
    std::swap(system.atoms[3], system.atoms[170]);
    EXPECT_TRUE(subject.matches_oracle(system));
  }
  system.atoms[0].mask = 1;
  EXPECT_NE(failure_of(system, "A gpucoord r0 3 pairs " + file)
                .find("line 1: there is no atom 1 in group 'A'"),
            std::string::npos);
  EXPECT_EQ(std::remove(file.c_str()), 0);
}

TEST_P(Values, RandomCases)
{
  for (unsigned seed = 0; seed < 80; ++seed) {
    Dice dice(seed);
    const int atoms = 20 + dice.below(160);
    const int in_a = 10 + dice.below(atoms - 9);
    const int in_b = 1 + dice.below(atoms);
    const double size = dice.between(7, 16);
    const System system =
        random_system(dice, atoms, in_a, in_b, size, static_cast<Shape>(dice.below(6)));
    EXPECT_TRUE(matches_oracle(system, random_variable(dice))) << "seed " << seed;
  }
}

// Deep enough for three levels of boxes, several queue batches, and the second search.
TEST_P(Values, LargeAndCrowdedSystems)
{
  Dice dice(10);
  EXPECT_TRUE(
      matches_oracle(random_system(dice, 9000, 40, 9000, 60), "A gpucoord group B r0 3 cutoff 6"));
  EXPECT_TRUE(matches_oracle(random_system(dice, 12000, 12, 12000, 12),
                             "A gpucoord group B r0 3 cutoff 5.9"));
  EXPECT_TRUE(matches_oracle(random_system(dice, 1200, 1200, 0, 30, Shape::tilted),
                             "A gpucoord r0 3 cutoff 6"));
}

TEST_P(Values, FarFromTheOriginAndInAHugeBox)
{
  Dice dice(11);
  System far = random_system(dice, 150, 100, 60, 14, Shape::tilted);
  for (double &x : far.lo) x += 1e6;
  for (oracle::Atom &atom : far.atoms)
    for (double &x : atom.x) x += 1e6;
  for (const char *definition :
       {"A gpucoord r0 2.5 cutoff 5", "A gpucoord group B r0 3 center group2"})
    EXPECT_TRUE(matches_oracle(far, definition));

  System huge = random_system(dice, 150, 150, 0, 14);
  huge.edge = {{{1e6, 0, 0}, {0, 1e6, 0}, {0, 0, 1e6}}};
  for (int i = 0; i < 75; ++i) huge.atoms[i].x[1] += 999000;
  EXPECT_TRUE(matches_oracle(huge, "A gpucoord r0 2.5 cutoff 5"));
}

TEST_P(Values, SpecialDistances)
{
  Dice dice(12);
  System dimer = random_system(dice, 2, 1, 1, 20);
  dimer.atoms[0].x = {1, 2, 3};
  const double beside = GetParam().is_mixed() ? 1e-6 : 1e-12;
  for (const std::string function :
       {"r0 2", "r0 2 nn 5 mm 8", "r0 2 nn 99 mm 100", "r0 2 nn 100", "r0 2 d0 1 nn 1 mm 3"}) {
    for (const double r : {0.0, 1.0, 2 - beside, 2.0, 2 + beside, 3.0, 3 + 1e-4}) {
      // In float, a pair at a kink may fall on either side, and a power of 100 underflows.
      if (GetParam().is_mixed() && r != 0 && std::abs(r - 2) > 0.1) continue;
      dimer.atoms[1].x = {1 + r, 2, 3};
      EXPECT_TRUE(matches_oracle(dimer, "A gpucoord group B cutoff 6 stretch no " + function))
          << "r = " << r;
    }
  }
  dimer.atoms[1].x = {4, 6, 3};
  EXPECT_EQ(Subject(GetParam(), "A gpucoord group B r0 0.7 cutoff 5 stretch no", dimer)
                .evaluate(dimer)
                .value,
            0);
  EXPECT_EQ(Subject(GetParam(), "A gpucoord group B r0 0.7 nn 3 cutoff 5 stretch no", dimer)
                .evaluate(dimer)
                .value,
            0);
}

TEST_P(Values, GradientAndVirialMatchFiniteDifferences)
{
  if (GetParam().is_mixed())
    GTEST_SKIP() << "Float is too coarse for differences; the oracle covers it";
  for (unsigned seed = 100; seed < 125; ++seed) {
    Dice dice(seed);
    const System system = random_system(dice, 70, 45, 40, 13, Shape::tilted);
    const std::string definition = random_variable(dice);
    Subject subject(GetParam(), definition, system);
    const Answer at = subject.evaluate(system);

    // One step moves every atom at random, and shears the box.
    const auto moved = [&](double step, double &predicted) {
      Dice directions(seed);
      System other = system;
      predicted = at.virial[0] + at.virial[3];
      for (oracle::Triple &edge : other.edge) edge[0] += step * (edge[0] + edge[1]);
      for (std::size_t i = 0; i < other.atoms.size(); ++i) {
        oracle::Triple &x = other.atoms[i].x;
        x[0] += step * (x[0] + x[1]);
        for (int k = 0; k < 3; ++k) {
          const double direction = directions.between(-1, 1);
          x[k] += step * direction;
          predicted += at.gradient[i][k] * direction;
        }
      }
      return subject.evaluate(other, {}).value;
    };
    if (definition.find("r0xyz") != std::string::npos) continue; // Its virial is not symmetric.
    constexpr double step = 1e-7;
    double predicted = 0;
    const double ahead = moved(step, predicted);
    const double behind = moved(-step, predicted);
    EXPECT_NEAR((ahead - behind) / (2 * step), predicted,
                1e-6 * (std::abs(predicted) + std::abs(at.value)))
        << definition;
  }
}

} // namespace
} // namespace engine_test
