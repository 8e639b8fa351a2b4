// Order parameters against their oracle, published values and stated edge cases.
#include "engine/harness.h"
#include "support/order_cases.h"

#include "bias/temporary_folder.h"

#include <gmock/gmock.h>

#include <fstream>
#include <iomanip>

namespace engine_test {
namespace {

using oracle::bonds;
using oracle::ordered;
using oracle::q6;
using oracle::Triple;
using testing::DoubleNear;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;

// The oracle is slow, and all targets ask it the same.
const oracle::OrderAnswer &expected(const System &system, const std::string &script)
{
  static std::map<std::pair<std::string, std::vector<Triple>>, oracle::OrderAnswer> known;
  std::vector<Triple> places(system.edge.begin(), system.edge.end());
  for (const oracle::Atom &atom : system.atoms) places.push_back(atom.x);
  const std::pair key(script, places);
  if (known.count(key) == 0) known.emplace(key, oracle::evaluate_order(system, script));
  return known.at(key);
}

Driver driver_of(const Target &target, const std::string &script, const System &system)
{
  gpucoord::Colvar colvar = parse_script(target, script, system);
  colvar.per_site = true;
  return {target, {colvar}};
}

Answer evaluate(Driver &driver, const System &system, Request request = {true, true, true})
{
  constexpr double slope = -2;
  Answer answer = driver.evaluate(system, {{slope}}, request);
  for (Triple &gradient : answer.gradient)
    for (double &component : gradient) component /= slope;
  for (double &component : answer.virial) component /= slope;
  return answer;
}

testing::AssertionResult follows(Driver &driver, const System &system, const std::string &script,
                                 Request request = {true, true, true})
{
  const Answer got = evaluate(driver, system, request);
  const double tolerance =
      driver->plan(0).mixed ? oracle::mixed_tolerance : oracle::double_tolerance;
  return agrees(got, expected(system, script), tolerance, request.virial)
         << "for " << script << " on " << driver->plan(0).path;
}

class Order : public EngineTest {
protected:
  static Answer answer_of(const System &system, const std::string &script)
  {
    Driver driver = driver_of(GetParam(), script, system);
    return evaluate(driver, system);
  }

  // For a number near 1 that is known exactly.
  static double rounding(double in_double) { return GetParam().is_mixed() ? 1e-5 : in_double; }

  // Each kind of request may have kernels of its own.
  static void expect_oracle(const System &system, const std::string &script)
  {
    EXPECT_GT(expected(system, script).magnitude, 0) << script << " has nothing to compare";
    Driver per_site = driver_of(GetParam(), script, system);
    EXPECT_TRUE(follows(per_site, system, script));
    Driver plain(GetParam(), {parse_script(GetParam(), script, system)});
    EXPECT_TRUE(follows(plain, system, script, {false, false, false}));
    EXPECT_TRUE(follows(plain, system, script, {true, false, false}));
  }

  static void expect_nothing(const System &system, const std::string &script)
  {
    const Answer got = answer_of(system, script);
    EXPECT_NEAR(got.value, 0, 1e-12) << script;
    EXPECT_THAT(got.gradient, Each(Each(DoubleNear(0, 1e-12)))) << script;
    EXPECT_THAT(got.virial, Each(DoubleNear(0, 1e-12))) << script;
  }
};
FOR_ALL_TARGETS(Order);

System liquid(Shape shape = Shape::cubic, double size = 10.5, int atoms = 70)
{
  Dice dice(15);
  return random_system(dice, atoms, 2 * atoms / 3, 2 * atoms / 3, size, shape);
}

System atoms_at(const std::vector<Triple> &places, const Triple &size = {30, 30, 30})
{
  System system;
  for (int k = 0; k < 3; ++k) system.edge[k][k] = size[k];
  system.group_bit = {{"all", 1}, {"nobody", 2}};
  for (const Triple &x : places)
    system.atoms.push_back({static_cast<std::int64_t>(system.atoms.size()) + 1, x});
  return system;
}

TEST_P(Order, ExpressionsMatchTheOracle)
{
  for (const Shape shape : {Shape::cubic, Shape::tilted})
    for (const std::string &script : oracle::expressions) expect_oracle(liquid(shape), script);
}

// The skin of the first list stops short of the second shell, and that of a later one doesn't.
TEST_P(Order, RowsThatOutgrowTheirRoomGetMore)
{
  std::vector<Triple> places;
  for (int k = 0; k < 6 * 6 * 6; ++k) {
    const int cell[] = {k % 6, k / 6 % 6, k / 36};
    places.push_back({2.0 * cell[0], 2.0 * cell[1], 2.0 * cell[2]});
  }
  System system = atoms_at(places, {12, 12, 12});
  const std::string script = "q all gpucoord/steinhardt r0 2.1 cutoff 2.5";
  Driver driver = driver_of(GetParam(), script, system);
  for (int step = 0; step < 8; ++step) {
    system.atoms[0].x[0] = step % 2 == 0 ? 0.1 : -0.1;
    EXPECT_TRUE(follows(driver, system, script)) << step;
    driver.steady = true;
  }
  if (GetParam().wants_tiles()) {
    EXPECT_GT(driver->counts().prunings, 1);
  }
}

// The gradient that was found ahead must be scaled, dropped or ignored, as the bias turns out.
TEST_P(Order, AGradientFoundAheadGivesTheSameForces)
{
  const System system = liquid();
  const std::vector<std::string> scripts = {
      "q all gpucoord/steinhardt r0 2.5 cutoff 4", "n all gpucoord r0 2.5 cutoff 4",
      "n A gpucoord group B r0 2.5 cutoff 4 reduce moment 2", "n all gpucoord point 1 2 3 r0 3"};
  std::vector<gpucoord::Colvar> colvars;
  colvars.reserve(scripts.size());
  for (const std::string &script : scripts)
    colvars.push_back(parse_script(GetParam(), script, system));
  Driver early(GetParam(), colvars);
  Driver late(GetParam(), colvars);

  const std::vector<std::vector<gpucoord::OutputAdjoint>> turns = {
      {{2}, {}, {}, {}}, {{-3}, {}, {}, {}}, {{}, {2}, {}, {}},  {{}, {5}, {}, {}},
      {{}, {}, {1}, {}}, {{}, {}, {-4}, {}}, {{}, {}, {}, {2}},  {{}, {}, {}, {7}},
      {{}, {}, {}, {}},  {{}, {}, {}, {3}},  {{1}, {}, {}, {2}}, {{}, {}, {}, {-2}}};
  for (const int round : {0, 1, 2, 3})
    for (const auto &adjoints : turns) {
      const bool virial = round % 2 != 0;
      early.ahead = round < 2 ? Driver::Ahead::with_values : Driver::Ahead::after_values;
      const Answer got = early.evaluate(system, adjoints, {true, virial});
      const Answer want = late.evaluate(system, adjoints, {true, virial});
      const double tolerance = GetParam().is_mixed() ? 1e-4 : 1e-11;
      for (std::size_t atom = 0; atom < want.gradient.size(); ++atom)
        ASSERT_THAT(got.gradient[atom],
                    testing::Pointwise(DoubleNear(tolerance), want.gradient[atom]));
      ASSERT_THAT(got.virial, testing::Pointwise(DoubleNear(100 * tolerance), want.virial));
    }
}

TEST_P(Order, EntropiesAndStructureFactorsDo)
{
  for (const Shape shape : {Shape::cubic, Shape::tilted})
    for (const std::string &script : oracle::structures) expect_oracle(liquid(shape), script);
}

TEST_P(Order, ExpressionsOfAxesDo)
{
  System system = liquid(Shape::cubic, 11, 90);
  for (std::size_t i = 0; i < system.atoms.size(); ++i) {
    oracle::Atom &atom = system.atoms[i];
    atom.molecule = static_cast<std::int64_t>(1 + i / 3);
    for (int k = 0; k < 3; ++k)
      atom.x[k] = system.atoms[i - i % 3].x[k] + 0.1 * (atom.x[k] - system.atoms[i - i % 3].x[k]);
  }
  for (const std::string &script : oracle::expressions_of_axes) expect_oracle(system, script);
}

TEST_P(Order, AnExpressionThatIsNotFiniteIsNamed)
{
  const std::string count = "n all gpucoord r0 3 cutoff 4;";
  const std::string then = "; m all gpucoord/map step(w) with w c_p";
  const std::pair<std::string, std::string> cases[] = {
      {"p all gpucoord/pair log(r-3) cutoff 4", "log(r-3)"},
      {"p all gpucoord/pair log(r-3) cutoff 4 reduce lessthan 1 6 12", "log(r-3)"},
      {"p all gpucoord/pair log(r-3) cutoff 4" + then, "log(r-3)"},
      {"p all gpucoord/pair sqrt(dx) cutoff 4" + then, "sqrt(dx)"},
      {count + "p all gpucoord/map log(-w) with w c_n" + then, "log(-w)"},
      {"n A gpucoord r0 3 cutoff 4; p all gpucoord/pair wj*3 cutoff 4 with w c_n",
       "'wj*3' reads c_n on a site that isn't"}};
  for (const auto &entry : cases)
    EXPECT_THAT([&] { answer_of(liquid(), entry.first); },
                testing::ThrowsMessage<gpucoord::Failure>(HasSubstr(entry.second)))
        << entry.first;
}

// Nearest neighbours are 1 apart.
System crystal(const std::string &name)
{
  const double root3 = std::sqrt(3.0);
  const double edge = name == "fcc" ? std::sqrt(2.0) : name == "bcc" ? 2 / root3 : 1;
  const Triple cell =
      name == "hcp" ? Triple{1, root3, std::sqrt(8.0 / 3)} : Triple{edge, edge, edge};
  const std::map<std::string, std::vector<Triple>> bases = {
      {"sc", {{0, 0, 0}}},
      {"bcc", {{0, 0, 0}, {0.5, 0.5, 0.5}}},
      {"fcc", {{0, 0, 0}, {0.5, 0.5, 0}, {0.5, 0, 0.5}, {0, 0.5, 0.5}}},
      {"hcp", {{0, 0, 0}, {0.5, 0.5, 0}, {0.5, 5.0 / 6, 0.5}, {0, 1.0 / 3, 0.5}}}};
  std::vector<Triple> places;
  for (const double x : {0, 1, 2})
    for (const double y : {0, 1, 2})
      for (const double z : {0, 1, 2})
        for (const Triple &b : bases.at(name))
          places.push_back({(x + b[0]) * cell[0], (y + b[1]) * cell[1], (z + b[2]) * cell[2]});
  return atoms_at(places, {3 * cell[0], 3 * cell[1], 3 * cell[2]});
}

const std::string first_shell = " switch step cutoff 1.25 ";

TEST_P(Order, EachStyleFollowsTheOracle)
{
  for (const std::string &script : oracle::single_styles) expect_oracle(liquid(), script);
}

TEST_P(Order, EachDegreeFollowsTheOracle)
{
  const System system = liquid(Shape::cubic, 9, 24);
  for (int degree = 1; degree <= 12; ++degree)
    expect_oracle(system, "s all gpucoord/steinhardt degree " + std::to_string(degree) + bonds);
}

TEST_P(Order, EachSwitchFollowsTheOracle)
{
  const System system = liquid(Shape::cubic, 10.5, 30);
  std::vector<std::string> switches = oracle::switches_with_cutoff;
  switches.insert(switches.end(), {oracle::further_switches[0], oracle::further_switches[2], "r0 3",
                                   "r0 3 cutoff 5 truncate 4", "r0 3 cutoff 4 stretch no"});
  for (const std::string &function : switches)
    expect_oracle(system, "s all gpucoord/fccubic reduce moment 2 " + function);
}

TEST_P(Order, ChainsFollowTheOracle)
{
  for (const std::string &script : oracle::chains) expect_oracle(liquid(Shape::tilted, 11), script);
}

TEST_P(Order, RegionsFollowTheOracle)
{
  for (const std::string &script : oracle::regions) expect_oracle(liquid(), script);
}

TEST_P(Order, EachReductionCountsSitesByWeight)
{
  const System system = liquid(Shape::cubic, 9, 36);
  for (const std::string &reduction : oracle::order_reductions)
    expect_oracle(system, "s all gpucoord/steinhardt origin 1 slab z -1 1 2.5 triangular" + bonds +
                              "reduce " + reduction);
}

TEST_P(Order, AnyBoxWillDo)
{
  const std::string script = q6 + "l all gpucoord/local average c_q" + bonds +
                             "; c all gpucoord/cluster cutoff 2.6 of c_l";
  for (const Shape shape : {Shape::sheared, Shape::slab, Shape::tilted_wire, Shape::open})
    expect_oracle(liquid(shape, 10, 45), script);
  // The cutoff is over half of these.
  expect_oracle(liquid(Shape::cubic, 6, 14), script);
  expect_oracle(liquid(Shape::tilted, 7.5, 20), script);
}

TEST_P(Order, SitesMayBeListsAndCentres)
{
  System system = liquid(Shape::cubic, 10, 120);
  for (oracle::Atom &atom : system.atoms) atom.molecule = 1 + atom.id / 6;
  const std::string centres = "q all gpucoord/steinhardt center group1 per molecule" + bonds;
  for (const std::string &script :
       {centres, centres + "; l all gpucoord/local dot c_q" + bonds,
        centres + "; c all gpucoord/cluster cutoff 3 of c_q",
        "s all gpucoord/fccubic ids1 1-119:2 ids2 121-239:2 center both per molecule whole chain" +
            bonds,
        "s A gpucoord/fccubic group B center group2 per molecule weight equal" + bonds,
        "s all gpucoord/steinhardt ids1 1-9:2 center group1 group B" + bonds,
        "s all gpucoord/steinhardt ids1 7 ids2 1-199:2" + bonds,
        "s all gpucoord/steinhardt ids1 99,3,11-61:2" + bonds})
    expect_oracle(system, script);
}

TEST_P(Order, ReferencesMayComeFromFilesWithNames)
{
  const gpucoord::TemporaryFolder folder;
  Dice dice(2);
  std::string files = " files 3";
  for (int k = 0; k < 3; ++k) {
    const std::string name = folder.path() / (std::to_string(k) + ".pdb");
    files += " " + name;
    std::ofstream file(name);
    for (int atom = 1; atom <= 3 + k; ++atom) {
      file << "ATOM      " << atom << (atom % 2 == 0 ? "  O  " : "  H  ") << " WAT     1    ";
      for (int axis = 0; axis < 3; ++axis)
        file << std::fixed << std::setprecision(3) << std::setw(8) << dice.between(-1.7, 1.7);
      file << "\n";
    }
  }
  // A fresh folder each time would defeat the oracle's cache, so the system is small.
  const System system = liquid(Shape::cubic, 9, 24);
  const std::string style = "e all gpucoord/environment sigma 0.5 sharpness 20" + bonds;
  expect_oracle(system, style + files);
  expect_oracle(system, style + files + " names 2 O A H B");
}

TEST_P(Order, FollowsAtomsThatOutrunTheLists)
{
  const std::string script = q6 + "l all gpucoord/local average c_q apply both" + ordered + bonds +
                             "; c all gpucoord/cluster cutoff 3.4 of c_l";
  for (const bool steady : {false, true}) {
    System system = liquid(Shape::cubic, 11.5, 50);
    Driver driver = driver_of(GetParam(), script, system);
    Dice dice(3);
    for (int step = 0; step < 10; ++step) {
      const double stride = step % 4 == 3 ? 1.5 : 0.04;
      for (oracle::Atom &atom : system.atoms)
        for (double &x : atom.x) x += dice.between(-stride, stride);
      ASSERT_TRUE(follows(driver, system, script)) << ", step " << step << ", steady " << steady;
      driver.steady = steady;
    }
  }
}

const std::string long_chain = q6 + "l all gpucoord/local dot c_q apply both" + ordered + bonds +
                               "; c all gpucoord/cluster cutoff 3.4 of c_l";

TEST_P(Order, ARerunGivesTheSameBits)
{
  const System system = liquid(Shape::tilted, 20, 500);
  const Answer first = answer_of(system, long_chain);
  const Answer second = answer_of(system, long_chain);
  EXPECT_NE(first.value, 0);
  EXPECT_EQ(first.value, second.value);
  EXPECT_EQ(first.gradient, second.gradient);
  EXPECT_EQ(first.virial, second.virial);
}

System repeated(const System &cell, int copies)
{
  System system = cell;
  system.atoms.clear();
  system.edge[0][0] *= copies;
  for (int copy = 0; copy < copies; ++copy) {
    for (oracle::Atom atom : cell.atoms) {
      atom.id = static_cast<std::int64_t>(system.atoms.size()) + 1;
      atom.x[0] += copy * cell.edge[0][0];
      system.atoms.push_back(atom);
    }
  }
  return system;
}

// The number of sites decides how many of a GPU's threads share the bonds of each, and so whether a
// thread has room to keep its own. About half the sites of the denser cell have too many.
TEST_P(Order, ARepeatedCellHasTheCellsMean)
{
  const std::vector<int> sizes =
      GetParam().is_gpu ? std::vector{150, 300, 600, 2400} : std::vector{40};
  const std::string local = q6 + "l all gpucoord/local dot c_q apply both" + ordered + bonds;
  const std::pair<System, std::string> cases[] = {
      {liquid(), "q all gpucoord/steinhardt" + bonds},
      {liquid(), local},
      {liquid(Shape::cubic, 10.5, 105), q6 + "l all gpucoord/local average c_q" + bonds}};
  for (const auto &[cell, script] : cases) {
    const Answer one = answer_of(cell, script);
    for (const int copies : sizes) {
      const Answer all = answer_of(repeated(cell, copies), script);
      EXPECT_NEAR(all.value, one.value, rounding(1e-10)) << copies;
      EXPECT_THAT(all.virial, testing::Pointwise(DoubleNear(rounding(1e-10)), one.virial))
          << copies;
      double worst = 0;
      for (std::size_t i = 0; i < all.gradient.size(); ++i)
        for (int k = 0; k < 3; ++k)
          worst = std::max(worst, std::abs(all.gradient[i][k] * copies -
                                           one.gradient[i % cell.atoms.size()][k]));
      EXPECT_LT(worst, rounding(1e-10)) << copies << " copies, " << script;
    }
  }
}

// With a density that grows with the clumps, g(r) between them stays, and so does the pull on each
// site. A GPU's block adds more to one bin than its own counters hold.
TEST_P(Order, AnEntropysBinsHoldAnyNumberOfPairs)
{
  const auto pull = [](int sites) {
    std::vector<Triple> places(sites, {1, 1, 1});
    places.resize(std::size_t{2} * sites, {4.001, 1, 1});
    const std::string script =
        "s all gpucoord/entropy radius 4 sigma 0.002 points 2001 density " + std::to_string(sites);
    return answer_of(atoms_at(places), script).gradient[0][0];
  };
  const double of_two = pull(1);
  ASSERT_GT(std::abs(of_two), 1e-3);
  EXPECT_NEAR(pull(GetParam().is_gpu ? 6000 : 100), of_two, 1e-9 * std::abs(of_two));
}

TEST_P(Order, MixedPrecisionIsForQ6AndEnvironments)
{
  const System system = liquid();
  const auto is_mixed = [&](const std::string &script) {
    Driver driver = driver_of(GetParam(), script, system);
    EXPECT_TRUE(follows(driver, system, script));
    return driver->plan(0).mixed;
  };
  const std::string environment = "e all gpucoord/environment sigma 0.4 lattice ";
  for (const std::string &script :
       {"q all gpucoord/steinhardt" + bonds, q6 + "l all gpucoord/local average c_q" + bonds,
        environment + "fcc 4.2",
        std::string("e all gpucoord/environment sigma 0.15 lattice fcc 4")})
    EXPECT_EQ(is_mixed(script), GetParam().is_mixed()) << script;
  for (const std::string &script :
       {"q all gpucoord/steinhardt degree 4" + bonds,
        "q all gpucoord/steinhardt reduce highest" + bonds,
        std::string("e all gpucoord/environment sigma 0.3 lattice fcc 4.4")})
    EXPECT_FALSE(is_mixed(script)) << script;
}

TEST_P(Order, ANodeStaysInDoubleForAnyVariableThatWantsThat)
{
  const System system = liquid();
  const std::string average = q6 + "l all gpucoord/local average c_q" + bonds;
  gpucoord::Colvar exact = parse_script(GetParam(), average, system);
  exact.mixed = false;
  Driver driver(GetParam(),
                {exact, parse_script(GetParam(), "q all gpucoord/steinhardt" + bonds, system)});
  const Answer got = driver.evaluate(system, {{1}, {}}, {true, true, false});
  EXPECT_FALSE(driver->plan(1).mixed);
  EXPECT_TRUE(agrees(got, expected(system, average), oracle::double_tolerance, true));
}

// They have the same sites and cutoff, but one's bonds name their images and the other's don't.
TEST_P(Order, VariablesOfOneBatchMayTakeDifferentPaths)
{
  const System system = liquid();
  const std::string script = "q all gpucoord/steinhardt" + bonds;
  gpucoord::Colvar by_cells = parse_script(GetParam(), script + "degree 4", system);
  by_cells.path = gpucoord::Path::points;
  Driver driver(GetParam(), {by_cells, parse_script(GetParam(), script, system)});
  Answer got = driver.evaluate(system, {{}, {1}}, {true, true, false});
  got.value = driver->values()[1];
  EXPECT_TRUE(agrees(got, expected(system, script),
                     driver->plan(1).mixed ? oracle::mixed_tolerance : oracle::double_tolerance,
                     true));
}

TEST_P(Order, VariablesOfOneBatchKeepTheirOwnSlopes)
{
  const System system = liquid(Shape::tilted, 11);
  const std::vector<std::string> scripts = {oracle::chains[0],  oracle::chains[1],
                                            oracle::chains[8],  oracle::chains[13],
                                            oracle::regions[1], "n A gpucoord group B" + bonds};
  std::vector<gpucoord::Colvar> colvars;
  colvars.reserve(scripts.size());
  for (const std::string &script : scripts)
    colvars.push_back(parse_script(GetParam(), script, system));
  Driver driver(GetParam(), colvars);
  const double tolerance =
      GetParam().is_mixed() ? oracle::mixed_tolerance : oracle::double_tolerance;
  for (std::size_t k = 0; k < scripts.size(); ++k) {
    std::vector<gpucoord::OutputAdjoint> adjoints(scripts.size());
    adjoints[k].slope = 1;
    Answer got = driver.evaluate(system, adjoints, {true, true, false});
    got.value = driver->values()[k];
    EXPECT_TRUE(agrees(got, expected(system, scripts[k]), tolerance, true)) << scripts[k];
  }
}

// Those of Steinhardt, Nelson and Ronchetti's clusters. That of bcc has 14 neighbours.
TEST_P(Order, CrystalsHaveThePublishedValues)
{
  const std::tuple<const char *, double, double> published[] = {{"fcc", 0.19094, 0.57452},
                                                                {"hcp", 0.09722, 0.48476},
                                                                {"bcc", 0.03637, 0.51069},
                                                                {"sc", 0.76376, 0.35355}};
  for (const auto &[name, four, six] : published) {
    for (const auto &[degree, value] : {std::pair("4", four), std::pair("6", six)}) {
      const std::string q = "q all gpucoord/steinhardt" + first_shell + "degree " + degree;
      const System system = crystal(name);
      EXPECT_THAT(answer_of(system, q).counts, Each(DoubleNear(value, 5e-6))) << name << degree;
      EXPECT_NEAR(answer_of(system, q + " global yes").value, value, 5e-6) << name << degree;
      EXPECT_NEAR(answer_of(system, q + "; l all gpucoord/local dot c_q" + first_shell).value, 1,
                  rounding(1e-12));
    }
  }
}

TEST_P(Order, ACrystalMatchesItsOwnReference)
{
  EXPECT_NEAR(answer_of(crystal("fcc"), "f all gpucoord/fccubic" + first_shell).value, 1, 1e-12);
  const std::pair<const char *, const char *> lattices[] = {
      {"sc", "1"}, {"bcc", "1.154700538"}, {"fcc", "1.414213562"}, {"hcp", "1 1.632993162"}};
  for (const auto &[name, constants] : lattices) {
    const std::string script =
        std::string("e all gpucoord/environment sigma 0.04 lattice ") + name + " " + constants;
    EXPECT_THAT(answer_of(crystal(name), script).counts, Each(DoubleNear(1, rounding(1e-12))))
        << name;
  }
}

TEST_P(Order, ASiteWithNoNeighbourHasZero)
{
  const System lonely = atoms_at({{1, 1, 1}, {15, 15, 15}});
  for (const std::string &script :
       {"s all gpucoord/steinhardt" + bonds, "s all gpucoord/steinhardt global yes" + bonds,
        "s all gpucoord/steinhardt group nobody" + bonds, "s all gpucoord/fccubic" + bonds,
        "s all gpucoord/environment lattice fcc 4 sigma 0.5" + bonds,
        q6 + "l all gpucoord/local dot c_q" + bonds,
        q6 + "l all gpucoord/local average c_q" + bonds})
    expect_nothing(lonely, script);
}

TEST_P(Order, ABondAlongZIsLikeAnyOther)
{
  const System system = atoms_at({{5, 5, 5}, {5, 5, 8}, {5, 5, 2.5}, {7, 6, 5.5}});
  for (const char *degree : {"3", "6", "12"})
    expect_oracle(system, "s all gpucoord/steinhardt" + bonds + "degree " + degree);
  const System pair = atoms_at({{5, 5, 5}, {5, 5, 8}});
  EXPECT_THAT(answer_of(pair, q6).counts, Each(DoubleNear(1, 1e-14)));
}

TEST_P(Order, AVectorOfZeroHasNoForce)
{
  const std::string q = "q all gpucoord/steinhardt degree 3 switch cubic d0 0.8 cutoff 1.3";
  for (const std::string &script :
       {q, q + " global yes", q + "; l all gpucoord/local dot c_q" + first_shell,
        q + "; l all gpucoord/local average c_q" + first_shell})
    expect_nothing(crystal("fcc"), script);
}

TEST_P(Order, SitesInOnePlaceHaveNoBond)
{
  expect_nothing(atoms_at({{5, 5, 5}, {5, 5, 5}}), q6);
  expect_nothing(atoms_at({{5, 5, 5}, {5, 5, 5}}), "f all gpucoord/fccubic" + bonds);
}

TEST_P(Order, AnyReductionOverNoWeightIsZero)
{
  const System system = liquid(Shape::cubic, 9, 36);
  const std::string none = " filter c_q morethan { switch cubic d0 2 cutoff 3 } ";
  for (const std::string &reduction : oracle::order_reductions)
    expect_nothing(system, q6 + "s all gpucoord/fccubic" + bonds + none + "reduce " + reduction);
  expect_nothing(system, q6 + "s all gpucoord/steinhardt global yes" + bonds + none);
  expect_nothing(system, q6 + "c all gpucoord/cluster cutoff 3" + none);
}

TEST_P(Order, OfTiedClustersTheLaterIsTheLarger)
{
  const System system = atoms_at({{1, 1, 1}, {9, 9, 9}, {20, 20, 20}, {9, 9, 10}, {1, 2, 1}});
  const std::string cluster = "c all gpucoord/cluster cutoff 1.5 rank ";
  EXPECT_THAT(answer_of(system, cluster + "1").weights, ElementsAre(0, 1, 0, 1, 0));
  EXPECT_THAT(answer_of(system, cluster + "2").weights, ElementsAre(1, 0, 0, 0, 1));
  EXPECT_THAT(answer_of(system, cluster + "3").weights, ElementsAre(0, 0, 1, 0, 0));
  expect_nothing(system, cluster + "4");
  EXPECT_THAT(answer_of(system, cluster + "1 ids1 2,1,3-5").weights, ElementsAre(1, 0, 0, 0, 1));
}

TEST_P(Order, AClusterGoesThroughTheBoundary)
{
  const std::string cluster = "c all gpucoord/cluster cutoff 1.2";
  System system = atoms_at({{0.5, 1, 1}, {29.5, 1, 1}, {1.5, 1, 1}, {28.5, 1, 1}, {15, 1, 1}});
  EXPECT_EQ(answer_of(system, cluster).value, 4);
  system.periodic[0] = false;
  EXPECT_EQ(answer_of(system, cluster).value, 2);

  // A thread that meets its own image, with its IDs out of order.
  std::vector<Triple> ring(300);
  for (int k = 0; k < 300; ++k) ring[k] = {k * 77 % 300 + 0.5, 1, 1};
  EXPECT_EQ(answer_of(atoms_at(ring, {300, 5, 5}), cluster).value, 300);
}

TEST_P(Order, RecoversFromAFailureAtEveryAllocationAndLaunch)
{
  const System system = liquid(Shape::cubic, 9, 24);
  const long live = gpucoord::allocation_counts().live;
  long passes = 0;
  for (bool reached = true; reached; ++passes) {
    Driver driver = driver_of(GetParam(), long_chain, system);
    gpucoord::inject_failure(passes);
    bool thrown = false;
    try {
      evaluate(driver, system);
    } catch (const gpucoord::Failure &) {
      thrown = true;
    }
    reached = gpucoord::inject_failure(-1) < 0;
    ASSERT_EQ(thrown, reached) << "failure point " << passes;
    ASSERT_TRUE(follows(driver, system, long_chain)) << ", after failure point " << passes;
  }
  EXPECT_GT(passes, 50);
  EXPECT_EQ(gpucoord::allocation_counts().live, live);
}

TEST_P(Order, ANonNumericCoordinateIsAnError)
{
  for (const bool steady : {false, true}) {
    System system = liquid();
    Driver driver = driver_of(GetParam(), long_chain, system);
    driver.steady = steady;
    for (int step = 0; step < 6; ++step) evaluate(driver, system);
    system.atoms[5].x[1] = NAN;
    EXPECT_THAT([&] { evaluate(driver, system); },
                testing::ThrowsMessage<gpucoord::Failure>(HasSubstr("non-numeric coordinate")));
  }
}

TEST_P(Order, ARepeatedSiteIsAnError)
{
  EXPECT_THAT([] { answer_of(liquid(), "s all gpucoord/steinhardt ids1 1,3,1" + bonds); },
              testing::ThrowsMessage<gpucoord::Failure>(
                  testing::AnyOf(HasSubstr("twice"), HasSubstr("repeat"))));
}

} // namespace
} // namespace engine_test
