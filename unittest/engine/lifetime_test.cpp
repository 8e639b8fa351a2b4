// A variable over many evaluations: its list must follow whatever happens to the atoms.
#include "engine/harness.h"

#include <gmock/gmock.h>

#include <algorithm>

namespace engine_test {
namespace {

using testing::HasSubstr;

using Lifetime = EngineTest;
FOR_ALL_TARGETS(Lifetime);

const char *const shell = "A gpucoord r0 2.5 cutoff 4.5";

void jiggle(System &system, Dice &dice, double step)
{
  for (oracle::Atom &atom : system.atoms)
    for (double &x : atom.x) x += dice.between(-step, step);
}

void strain(System &system, double stretch, double shear)
{
  const auto apply = [&](oracle::Triple &v) {
    v = {v[0] * stretch + shear * v[1], v[1] * stretch, v[2] * stretch};
  };
  apply(system.lo);
  for (oracle::Triple &edge : system.edge) apply(edge);
  for (oracle::Atom &atom : system.atoms) apply(atom.x);
}

TEST_P(Lifetime, FollowsMovingAtomsAndKeepsItsListBetween)
{
  Dice dice(1);
  System system = random_system(dice, 120, 80, 70, 14, Shape::tilted);
  std::vector<oracle::Triple> velocity(system.atoms.size());
  for (oracle::Triple &v : velocity)
    v = {dice.between(-0.03, 0.03), dice.between(-0.03, 0.03), dice.between(-0.03, 0.03)};
  // Without the stretch, a missed pair shows at once.
  Subject subject(GetParam(),
                  std::string("A gpucoord group B r0 3 cutoff 4.5") +
                      (GetParam().is_mixed() ? "" : " stretch no"),
                  system);
  for (int step = 0; step < 60; ++step) {
    for (std::size_t i = 0; i < velocity.size(); ++i)
      for (int k = 0; k < 3; ++k) system.atoms[i].x[k] += velocity[i][k];
    ASSERT_TRUE(subject.matches_oracle(system)) << "step " << step;
  }
  EXPECT_LT(subject.sorts(), 20);
  EXPECT_EQ(subject.sorts() > 1, GetParam().wants_tiles());
}

// The two groups leave the box by opposite faces, in a box that is barely wide enough for tiles.
TEST_P(Lifetime, FollowsGroupsThatStreamOutOfTheBox)
{
  Dice dice(15);
  System system = random_system(dice, 120, 60, 60, 9.1);
  Subject subject(GetParam(), "A gpucoord group B r0 3 cutoff 4.5", system);
  for (int step = 0; step < 12; ++step) {
    for (oracle::Atom &atom : system.atoms) atom.x[0] += (atom.mask & 2) != 0 ? 0.4 : -0.4;
    ASSERT_TRUE(subject.matches_oracle(system)) << "step " << step;
  }
}

TEST_P(Lifetime, WrappingAnAtomNeedsNoNewList)
{
  Dice dice(2);
  System system = random_system(dice, 100, 100, 0, 14, Shape::tilted);
  Subject subject(GetParam(), shell, system);
  subject.evaluate(system);
  for (int i = 0; i < 30; ++i)
    for (int k = 0; k < 3; ++k)
      system.atoms[i].x[k] += system.edge[i % 3][k] * (i % 2 == 0 ? 1 : -2);
  EXPECT_TRUE(subject.matches_oracle(system));
  EXPECT_EQ(subject.sorts(), 1);
}

TEST_P(Lifetime, FollowsTheBoxBelowTwiceTheCutoffAndBack)
{
  Dice dice(3);
  System system = random_system(dice, 80, 80, 0, 12);
  Subject subject(GetParam(), shell, system);
  for (int step = 0; step < 50; ++step) {
    strain(system, step < 25 ? 0.985 : 1 / 0.985, step < 25 ? 0.004 : -0.004);
    ASSERT_TRUE(subject.matches_oracle(system)) << "step " << step;
    if (step == 24) {
      EXPECT_STREQ(subject.plan().path, "points");
    }
  }
  EXPECT_STREQ(subject.plan().path, GetParam().wants_tiles() ? "tiles" : "points");
}

TEST_P(Lifetime, FollowsABoxThatMovesWithoutItsAtoms)
{
  Dice dice(4);
  System system = random_system(dice, 120, 120, 0, 14);
  Subject subject(GetParam(), shell, system);
  for (int step = 0; step < 20; ++step) {
    system.edge[0][0] -= 0.1;
    system.lo[1] += 0.2;
    if (step == 10) system.edge[1][0] += system.edge[0][0]; // A flip.
    if (step == 15) system.periodic[2] = false;
    if (step == 17) system.periodic[2] = true;
    ASSERT_TRUE(subject.matches_oracle(system)) << "step " << step;
  }
}

TEST_P(Lifetime, NoticesEveryChangeOfAtoms)
{
  Dice dice(5);
  for (const char *definition : {"A gpucoord group B r0 3 cutoff 5 exclude molecule",
                                 "A gpucoord group B r0 3 center group2"}) {
    System system = random_system(dice, 100, 60, 30, 12);
    std::vector<oracle::Atom> &atoms = system.atoms;
    Subject subject(GetParam(), definition, system);
    subject.evaluate(system);
    atoms[65].mask |= 2;
    EXPECT_TRUE(subject.matches_oracle(system)) << "a new member";
    std::swap(atoms[3].mask, atoms[66].mask);
    EXPECT_TRUE(subject.matches_oracle(system)) << "one member for another";
    for (oracle::Atom &atom : atoms) atom.molecule %= 2;
    EXPECT_TRUE(subject.matches_oracle(system)) << "other molecules";
    atoms[90].mass *= 3;
    EXPECT_TRUE(subject.matches_oracle(system)) << "another mass";
    std::reverse(atoms.begin(), atoms.begin() + 50);
    EXPECT_TRUE(subject.matches_oracle(system)) << "another order";
    atoms.resize(80);
    EXPECT_TRUE(subject.matches_oracle(system)) << "fewer atoms";
    atoms = random_system(dice, 300, 200, 200, 12).atoms;
    EXPECT_TRUE(subject.matches_oracle(system)) << "more atoms";
  }
}

TEST_P(Lifetime, FollowsALoneSiteAsOthersComeAndGo)
{
  Dice dice(13);
  for (const Shape shape : {Shape::cubic, Shape::slab, Shape::open}) {
    for (const char *keywords :
         {"A gpucoord group B", "B gpucoord group A exclude molecule", "B gpucoord point 1 2 3",
          "A gpucoord group B reduce mean", "A gpucoord group B center group1"}) {
      System system = random_system(dice, 203, 1, 203, 18, shape);
      Subject subject(GetParam(), std::string(keywords) + " r0 3 cutoff 5", system);
      for (int step = 0; step < 8; ++step) {
        jiggle(system, dice, 2);
        if (step == 4 || step == 6) system.atoms[9].mask ^= 2;
        EXPECT_TRUE(subject.matches_oracle(system)) << "step " << step;
      }
      system.atoms[100].x = {NAN, 1e3, 1e3};
      EXPECT_THROW(subject.evaluate(system), gpucoord::Failure);
    }
  }
}

// Everything closes in on the site, the box included.
TEST_P(Lifetime, MissesNoAtomThatClosesInOnALoneSite)
{
  Dice dice(14);
  for (const Shape shape : {Shape::cubic, Shape::tilted, Shape::sheared, Shape::tilted_wire}) {
    for (const double squeeze : {0.0, 0.5}) {
      System system = random_system(dice, 1500, 1, 1500, 28, shape);
      system.atoms[0].x = system.lo;
      Subject subject(GetParam(), "A gpucoord group B r0 3 cutoff 5 stretch no", system);
      subject.promise_steady_frames();
      subject.evaluate(system);
      for (int step = 0; step < 4; ++step) {
        for (oracle::Atom &atom : system.atoms) atom.x[0] += atom.id == 1 ? -0.25 : 0.25;
        system.edge[0][0] -= squeeze;
        EXPECT_TRUE(subject.matches_oracle(system)) << "step " << step;
      }
    }
  }
}

TEST_P(Lifetime, FollowsACentreThatJumpsWhenMassesChange)
{
  Dice dice(16);
  System system = random_system(dice, 1500, 2, 1500, 28);
  std::vector<oracle::Atom> &atoms = system.atoms;
  atoms[1].x = atoms[0].x;
  atoms[1].x[0] -= 5;
  atoms[1].image = atoms[0].image;
  atoms[0].mass = 40;
  atoms[1].mass = 1;
  Subject subject(GetParam(), "A gpucoord group B r0 3 cutoff 5 stretch no center group1", system);
  subject.promise_steady_frames();
  subject.evaluate(system);
  atoms[1].mass = 40;
  for (std::size_t i = 2; i < atoms.size(); ++i) atoms[i].x[0] += 1;
  EXPECT_TRUE(subject.matches_oracle(system));
}

TEST_P(Lifetime, GrowsItsListWhenAtomsCondense)
{
  Dice dice(6);
  System system = random_system(dice, 400, 400, 0, 60);
  Subject subject(GetParam(), shell, system);
  subject.evaluate(system);
  for (oracle::Atom &atom : system.atoms)
    for (double &x : atom.x) x /= 8;
  EXPECT_TRUE(subject.matches_oracle(system));
}

TEST_P(Lifetime, UsesTheBinsButDoesNotTrustThem)
{
  Dice dice(7);
  const System system = random_system(dice, 400, 400, 0, 20);
  Subject fresh(GetParam(), shell, system);
  Subject garbage(GetParam(), shell, system);
  fresh.plain.bins = garbage.plain.bins = {{4, 4, 4}, {-1, -1, -1}, {6, 6, 6}};
  for (const oracle::Atom &atom : system.atoms) {
    int bin = 0;
    for (int k = 2; k >= 0; --k)
      bin = 6 * bin + 1 +
            static_cast<int>(std::floor((atom.x[k] - system.lo[k]) / system.edge[k][k] * 4));
    fresh.plain.bin_of_atom.push_back(bin);
    garbage.plain.bin_of_atom.push_back(dice.below(2) == 0 ? dice.below(216)
                                                           : dice.below(2000000000) - 1000000000);
  }
  garbage.plain.bin_of_atom.resize(300);
  EXPECT_TRUE(fresh.matches_oracle(system));
  EXPECT_TRUE(garbage.matches_oracle(system));
  EXPECT_EQ(fresh.plan().remark, "");
}

TEST_P(Lifetime, RepeatsToTheBitOnAnyNumberOfThreads)
{
  Dice dice(8);
  const System system = random_system(dice, 5000, 4500, 600, 40);
  for (const char *keywords : {"cutoff 6 reduce moment 2", ""}) {
    const auto run = [&](int threads) {
      Subject subject(GetParam(), std::string("A gpucoord group B r0 3 ") + keywords, system);
      subject.plain.threads = threads;
      return subject.evaluate(system);
    };
    const Answer first = run(2);
    const Answer second = run(1);
    EXPECT_EQ(first.value, second.value);
    EXPECT_EQ(first.virial, second.virial);
    EXPECT_TRUE(first.gradient == second.gradient);
  }
}

TEST_P(Lifetime, ASteadyStepAllocatesNothing)
{
  Dice dice(9);
  System system = random_system(dice, 300, 200, 200, 20);
  Subject subject(GetParam(), "A gpucoord group B r0 3 cutoff 6 reduce softmax 0.5", system);
  subject.evaluate(system);
  const long made = gpucoord::allocation_counts().made;
  for (int step = 0; step < 5; ++step) {
    jiggle(system, dice, 0.01);
    subject.evaluate(system);
  }
  EXPECT_EQ(gpucoord::allocation_counts().made, made);
}

TEST_P(Lifetime, RecoversFromAFailureAtEveryAllocationAndLaunch)
{
  Dice dice(10);
  const System before = random_system(dice, 40, 25, 25, 12);
  const System after = random_system(dice, 90, 60, 50, 12);
  const long live = gpucoord::allocation_counts().live;
  for (const char *definition : {"A gpucoord group B r0 3 cutoff 5 reduce moment 2",
                                 "A gpucoord group B r0 3 center group1"}) {
    long passes = 0;
    for (bool reached = true; reached; ++passes) {
      Subject subject(GetParam(), definition, before);
      gpucoord::inject_failure(passes);
      bool thrown = false;
      try {
        subject.evaluate(before);
        subject.evaluate(after);
      } catch (const gpucoord::Failure &) {
        thrown = true;
      }
      reached = gpucoord::inject_failure(-1) < 0;
      ASSERT_EQ(thrown, reached) << "failure point " << passes;
      ASSERT_TRUE(subject.matches_oracle(after)) << "after failure point " << passes;
    }
    EXPECT_GT(passes, 20);
  }
  EXPECT_EQ(gpucoord::allocation_counts().live, live);
}

TEST_P(Lifetime, NamesWhatIsWrongWithTheAtoms)
{
  Dice dice(11);
  System system = random_system(dice, 40, 20, 0, 12);
  EXPECT_THAT(failure_of(system, "A gpucoord group B r0 3 center group2"),
              HasSubstr("group 'B' is empty"));
  EXPECT_THAT(failure_of(system, "A gpucoord/distance B"), HasSubstr("group 'B' is empty"));
  EXPECT_THAT(failure_of(system, "B gpucoord r0 3 reduce mean"), HasSubstr("group 'B' is empty"));
  for (oracle::Atom &atom : system.atoms) atom.mass = 0;
  EXPECT_THAT(failure_of(system, "A gpucoord group all r0 3 center group1"),
              HasSubstr("group 'A' has no mass"));
  for (const double bad : {NAN, INFINITY}) {
    system.atoms[5].x[1] = bad;
    EXPECT_THAT(failure_of(system, shell), HasSubstr("non-numeric coordinate"));
  }
}

TEST_P(Lifetime, RefusesAListThatCannotFit)
{
  if (!GetParam().wants_tiles()) GTEST_SKIP() << "The points path has no list";
  Dice dice(12);
  const System system = random_system(dice, 6000000, 6000000, 0, 12);
  EXPECT_THAT(failure_of(system, "A gpucoord r0 3 cutoff 5.9"),
              testing::ContainsRegex("the pair list needs [0-9.]+ TB"));
}

} // namespace
} // namespace engine_test
