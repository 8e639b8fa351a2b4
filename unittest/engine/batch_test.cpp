// Many variables at once, and the steady steps in which the host waits for nothing.
#include "engine/harness.h"

#include <gmock/gmock.h>

namespace engine_test {
namespace {

using gpucoord::OutputAdjoint;

using Batches = EngineTest;
FOR_ALL_TARGETS(Batches);

const char *const shell = "A gpucoord r0 2.5 cutoff 4.5";

std::vector<gpucoord::Colvar> parse_all(const Target &target, const std::vector<std::string> &texts,
                                        const System &system)
{
  std::vector<gpucoord::Colvar> colvars;
  colvars.reserve(texts.size());
  for (const std::string &text : texts) colvars.push_back(parse(target, text, system));
  return colvars;
}

void add_bias(Answer &total, const Answer &part, double slope)
{
  total.gradient.resize(part.gradient.size());
  for (std::size_t i = 0; i < part.gradient.size(); ++i)
    for (int k = 0; k < 3; ++k) total.gradient[i][k] += slope * part.gradient[i][k];
  for (int k = 0; k < 6; ++k) total.virial[k] += slope * part.virial[k];
  total.virial_magnitude += std::abs(slope) * part.virial_magnitude;
  total.at_cutoff = std::max(total.at_cutoff, part.at_cutoff);
}

double tolerance_of(const Target &target)
{
  return target.is_mixed() ? oracle::mixed_tolerance : oracle::double_tolerance;
}

// Each atom keeps its velocity.
class Flight {
public:
  Flight(System &system, Dice &dice, double speed) : system_(system), velocity_(system.atoms.size())
  {
    for (oracle::Triple &v : velocity_)
      for (double &component : v) component = dice.between(-speed, speed);
  }

  void step() const
  {
    for (std::size_t i = 0; i < velocity_.size(); ++i)
      for (int k = 0; k < 3; ++k) system_.atoms[i].x[k] += velocity_[i][k];
  }

private:
  System &system_;
  std::vector<oracle::Triple> velocity_;
};

std::vector<std::string> ions(int count)
{
  std::vector<std::string> texts(count);
  for (int k = 0; k < count; ++k)
    texts[k] = "all gpucoord group B r0 3 cutoff 5 ids1 " + std::to_string(2 * k + 1);
  return texts;
}

TEST_P(Batches, RandomRestraintsAndCombinationsAddUp)
{
  for (unsigned seed = 0; seed < 12; ++seed) {
    Dice dice(seed);
    const System system = random_system(dice, 120, 70, 80, 13, static_cast<Shape>(dice.below(6)));
    std::vector<std::string> texts = {std::string(shell) + " reduce moment 2",
                                      std::string(shell) + " reduce mean",
                                      std::string(shell) + " reduce softmax 0.5",
                                      "A gpucoord group A r0 2.5 cutoff 4.5",
                                      "A gpucoord r0 2.4 cutoff 4.7",
                                      "A gpucoord/distance B"};
    for (int k = 0; k < 5; ++k) texts.push_back(random_variable(dice));
    const std::vector<gpucoord::Weighted> combination = {{0, 2}, {5, -1}, {7, 0.5}};
    Driver batch(GetParam(), parse_all(GetParam(), texts, system), {combination});

    std::vector<Answer> answers;
    std::vector<OutputAdjoint> adjoints;
    Answer want;
    for (const std::string &text : texts) {
      answers.push_back(oracle::evaluate(system, text));
      const double s = answers.back().value;
      // A slope, a spring, or walls with the value between them.
      const OutputAdjoint kinds[] = {
          {dice.between(-1, 1)}, {0, 0.01, 2 * s + 1, 2 * s + 1}, {0, 1, s - 9, s + 9}};
      adjoints.push_back(kinds[dice.below(3)]);
      add_bias(want, answers.back(), adjoints.back().slope_at(s));
    }
    adjoints.push_back({0, 0.002, -5, -5});
    double combined = 0;
    for (const auto &[index, coefficient] : combination)
      combined += coefficient * answers[index].value;
    for (const auto &[index, coefficient] : combination)
      add_bias(want, answers[index], coefficient * adjoints.back().slope_at(combined));

    Answer got = batch.evaluate(system, adjoints, {true, true});
    got.value = 0;
    EXPECT_TRUE(agrees(got, want, tolerance_of(GetParam()))) << "seed " << seed;
    for (std::size_t k = 0; k < texts.size(); ++k)
      if (!GetParam().is_mixed() || answers[k].at_cutoff != oracle::Jump::value_and_slope) {
        EXPECT_NEAR(batch->values()[k], answers[k].value,
                    tolerance_of(GetParam()) * answers[k].magnitude)
            << texts[k];
      }
  }
}

TEST_P(Batches, ASideCanMixAtomsCentresPointsAndRepeats)
{
  Dice dice(20);
  const System system = random_system(dice, 90, 50, 60, 12, Shape::tilted);
  for (const std::string ids : {"1-21:2", "1-21:2,5,5"}) {
    const std::string start = "A gpucoord r0 3 cutoff 5 ";
    const std::vector<std::string> texts = {start + "ids2 " + ids, start + "point 1 2 3",
                                            start + "group B center group2"};
    const std::vector<gpucoord::Colvar> parts = parse_all(GetParam(), texts, system);
    gpucoord::Colvar whole = parts[0];
    gpucoord::SiteList &partners = *whole.graph.sides().back();
    Answer want;
    for (std::size_t k = 0; k < parts.size(); ++k) {
      if (k > 0) partners.push_back(parts[k].partners()->front());
      const Answer part = oracle::evaluate(system, texts[k]);
      add_bias(want, part, 1);
      want.magnitude = want.value += part.value;
    }
    Driver batch(GetParam(), {whole});
    EXPECT_TRUE(
        agrees(batch.evaluate(system, {{1}}, {true, true}), want, tolerance_of(GetParam())));
    EXPECT_STREQ(batch->plan(0).path,
                 GetParam().wants_tiles() && ids == "1-21:2" ? "tiles" : "points");
  }
}

// A CPU has room to keep the gradients of only some of these, and a GPU keeps none.
TEST_P(Batches, ManyIonsWithoutACutoffTakeBoundedMemory)
{
  Dice dice(11);
  const System system = random_system(dice, 3000, 0, 3000, 40);
  const auto bytes_for = [&](int count) {
    std::vector<std::string> texts(count);
    for (int k = 0; k < count; ++k)
      texts[k] = "all gpucoord group B r0 3 ids1 " + std::to_string(2 * k + 1);
    Driver driver(GetParam(), parse_all(GetParam(), texts, system));
    std::vector<OutputAdjoint> adjoints(count);
    adjoints.front() = adjoints.back() = {1};
    Answer want = oracle::evaluate(system, texts.front());
    add_bias(want, oracle::evaluate(system, texts.back()), 1);
    EXPECT_TRUE(
        agrees(driver.evaluate(system, adjoints, {true, true}), want, oracle::double_tolerance));
    return static_cast<double>(driver->backend().bytes());
  };
  const double further_pairs = 500.0 * 3000;
  EXPECT_LT((bytes_for(1000) - bytes_for(500)) / further_pairs, 1);
}

TEST_P(Batches, LaunchesDoNotGrowWithTheVariables)
{
  Dice dice(21);
  const System system = random_system(dice, 1500, 0, 1500, 35);
  const auto launches = [&](std::vector<std::string> texts, int reductions) {
    for (int k = 0; k < reductions; ++k)
      texts.push_back("B gpucoord r0 2.5 cutoff 4.5 reduce moment " + std::to_string(2 + k));
    std::vector<gpucoord::Colvar> colvars = parse_all(GetParam(), texts, system);
    for (std::size_t k = 0; k + reductions < colvars.size(); ++k)
      colvars[k].path = gpucoord::Path::automatic;
    Driver batch(GetParam(), colvars);
    long before = 0;
    for (int step = 0; step < 4; ++step) {
      before = gpucoord::work_counts().launches;
      batch.evaluate(system, std::vector<OutputAdjoint>(texts.size(), {0, 1, -1, -1}), {true});
      batch.steady = true;
    }
    return gpucoord::work_counts().launches - before;
  };
  EXPECT_EQ(launches(ions(600), 0), launches(ions(1), 0));
  EXPECT_EQ(launches(ions(600), 9), launches(ions(1), 1));
  // Copies of atoms that are on the host count too.
  if (!GetParam().is_staged()) {
    EXPECT_EQ(launches(ions(1), 0), 1);
  }
}

TEST_P(Batches, SteadyStepsWaitOnlyToSort)
{
  Dice dice(22);
  System system = random_system(dice, 150, 150, 0, 15, Shape::tilted);
  const Flight flight(system, dice, 0.02);
  Subject subject(GetParam(), std::string(shell) + " reduce morethan 2 6 12", system);
  subject.evaluate(system);
  subject.promise_steady_frames();
  constexpr int steps = 80;
  for (int step = 0; step < steps; ++step) {
    flight.step();
    ASSERT_TRUE(subject.matches_oracle(system)) << "step " << step;
  }
  const gpucoord::NeighborCounts counts = subject.plain->counts();
  // One more wait shows how fast the atoms are.
  EXPECT_EQ(counts.waits, counts.sorts + 1);
  EXPECT_EQ(counts.outruns, 0);
  EXPECT_LT(counts.sorts, steps / 10);
  if (!GetParam().wants_tiles()) return;
  EXPECT_GT(counts.sorts, 1);
  EXPECT_GT(counts.prunings, counts.sorts);
  EXPECT_LT(counts.prunings, steps / 2);
}

// Nothing tells the host of these jumps until the next step.
TEST_P(Batches, AtomsThatOutrunTheirListsAreMetAllTheSame)
{
  Dice dice(23);
  for (const char *definition :
       {"A gpucoord r0 3 cutoff 4.5 stretch no",
        "A gpucoord group B r0 3 cutoff 4.5 exclude molecule reduce moment 2"}) {
    for (const double jump : {0.4, 2.0, 9.0}) {
      System system =
          random_system(dice, 260, 210, 220, 19, jump < 1 ? Shape::slab : Shape::tilted);
      const Flight flight(system, dice, 0.002);
      Subject subject(GetParam(), definition, system);
      subject.evaluate(system);
      subject.promise_steady_frames();
      for (int step = 0; step < 6; ++step) {
        flight.step();
        for (int k = 0; k < 40 && step == 3; ++k) system.atoms[dice.below(260)].x[k % 3] += jump;
        EXPECT_TRUE(subject.matches_oracle(system)) << "jump " << jump << ", step " << step;
      }
      EXPECT_EQ(subject.plain->counts().outruns > 0, GetParam().wants_tiles());
    }
  }
}

TEST_P(Batches, AFailureInASteadyStepComesWithItsValues)
{
  Dice dice(24);
  System system = random_system(dice, 100, 100, 0, 14);
  Subject subject(GetParam(), shell, system);
  subject.evaluate(system);
  subject.promise_steady_frames();
  subject.evaluate(system);
  const long waits = subject.plain->counts().waits;
  System broken = system;
  broken.atoms[7].x[2] = NAN;
  EXPECT_THAT([&] { subject.evaluate(broken); },
              testing::ThrowsMessage<gpucoord::Failure>(testing::HasSubstr("non-numeric")));
  EXPECT_EQ(subject.plain->counts().waits, waits);
  EXPECT_TRUE(subject.matches_oracle(system));
}

// The bins decide which atoms a lone site looks at, so other bins must give another number.
TEST_P(Batches, ALoneSiteReadsOnlyTheBinsRoundIt)
{
  if (GetParam().wants_tiles()) GTEST_SKIP() << "A lone site has no use for tiles";
  Dice dice(25);
  System system = random_system(dice, 8000, 1, 8000, 60);
  system.edge = {{{60, 0, 0}, {0, 60, 0}, {0, 0, 60}}};
  for (oracle::Atom &atom : system.atoms)
    for (int k = 0; k < 3; ++k) atom.x[k] = system.lo[k] + dice.between(0, 60);
  for (int k = 0; k < 3; ++k) system.atoms[0].x[k] = system.lo[k] + 33;
  for (const int bins : {10, 12}) {
    const double size = 60.0 / bins;
    double in_near_bins = 0;
    std::vector<int> bin_of_atom;
    for (const oracle::Atom &atom : system.atoms) {
      double gap2 = 0;
      int &bin = bin_of_atom.emplace_back();
      for (int k = 2; k >= 0; --k) {
        const auto place = static_cast<int>((atom.x[k] - system.lo[k]) / size);
        const double lo = size * place;
        bin = bin * bins + place;
        gap2 += oracle::square(std::max({lo - 33, 33 - lo - size, 0.0}));
      }
      in_near_bins += gap2 < 4.4 * 4.4 ? 1 : 0;
    }
    Subject subject(GetParam(), "A gpucoord group B r0 3 cutoff 4.4", system);
    subject.plain.bins.count = subject.plain.bins.local_count = {bins, bins, bins};
    subject.plain.bin_of_atom = bin_of_atom;
    EXPECT_EQ(subject.plain.estimate_pairs(system).front(), in_near_bins) << bins << " bins";
    EXPECT_TRUE(subject.matches_oracle(system));
    EXPECT_EQ(subject.plan().remark, "");
  }
}

TEST_P(Batches, AFilmAndADropletInAVastBoxCostWhatTheirSitesDo)
{
  Dice dice(26);
  System film = random_system(dice, 1500, 1500, 0, 75);
  film.edge[2][2] = 4;
  System droplet = random_system(dice, 1500, 1500, 0, 30);
  droplet.lo = {-1e7, -1e7, -1e7};
  droplet.edge = {{{2e7, 0, 0}, {0, 2e7, 0}, {0, 0, 2e7}}};
  System across = droplet; // It lies across all three boundaries.
  across.lo = {10, 10, 10};
  for (const System &system : {film, droplet, across}) {
    Subject subject(GetParam(), shell, system);
    EXPECT_LT(subject.plain.estimate_pairs(system).front(), 100 * system.atoms.size());
    subject.evaluate(system);
    EXPECT_LT(subject.plain->cost(0).pairs, 100 * system.atoms.size());
    EXPECT_LT(subject.plain->backend().bytes(), 1000 * system.atoms.size());
  }
  for (const System &system : {film, droplet}) EXPECT_TRUE(matches_oracle(system, shell));
}

} // namespace
} // namespace engine_test
