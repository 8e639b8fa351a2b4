// What fix gpucoord does with a value: energies, forces, work and restarts.
#include "lammps/simulation.h"

#include "atom.h"

#include <fstream>
#include <sstream>

namespace lammps_test {
namespace {

using testing::HasSubstr;

const std::string shell = "A gpucoord r0 3 cutoff 5 path tiles";
const Fluid ideal = [] {
  Fluid fluid;
  fluid.pair = "pair_style lj/cut 3; pair_coeff * * 0 1";
  return fluid;
}();

double close_to(double value) { return options().tolerance * std::abs(value); }

TEST(Bias, EachRestraintHasItsEnergySlopeAndForces)
{
  const Simulation simulation(ideal);
  simulation.compute("c", shell);
  simulation.run("variable k equal 3; run 0");
  const oracle::Answer want = oracle::evaluate(simulation.system(), shell);
  const double s = want.value;
  const struct {
    std::string text;
    double energy, slope;
  } cases[] = {{"harmonic c_c v_k 10", 1.5 * (s - 10) * (s - 10), 3 * (s - 10)},
               {"walls c_c 2 1000 NULL", (s - 1000) * (s - 1000), 2 * (s - 1000)},
               {"walls c_c 2 NULL v_k", (s - 3) * (s - 3), 2 * (s - 3)},
               {"walls c_c 2 1 1000", 0, 0},
               {"linear c_c -0.5", -0.5 * s, -0.5}};
  for (const auto &bias : cases) {
    SCOPED_TRACE(bias.text);
    simulation.run("fix b all gpucoord " + bias.text + "; run 0");
    EXPECT_NEAR(simulation.value("pe"), bias.energy, close_to(2 * bias.energy));
    EXPECT_NEAR(simulation.value("f_b[1]"), s, close_to(s));
    EXPECT_NEAR(simulation.value("f_b[2]"), bias.slope, close_to(bias.slope));
    const oracle::Answer now = oracle::evaluate(simulation.system(), shell);
    const std::vector<double> forces = simulation.gather(simulation->atom->f, 3);
    for (std::size_t k = 0; k < forces.size(); ++k)
      EXPECT_NEAR(forces[k], -bias.slope * now.gradient[k / 3][k % 3], close_to(bias.slope));
  }
}

TEST(Bias, ForcesDoNotPileUpOutsideTheIncludedGroup)
{
  Fluid fluid = ideal;
  fluid.before_box = "atom_modify first A";
  const Simulation simulation(fluid);
  const std::string definition = "all gpucoord r0 3 cutoff 5";
  simulation.compute("c", definition);
  simulation.run("neigh_modify include A; fix b all gpucoord linear c_c 1; run 3");
  const oracle::Answer want = oracle::evaluate(simulation.system(), definition);
  const std::vector<double> forces = simulation.gather(simulation->atom->f, 3);
  for (std::size_t k = 0; k < forces.size(); ++k)
    ASSERT_NEAR(forces[k], -want.gradient[k / 3][k % 3], close_to(1));
}

TEST(Bias, FixModifyTurnsOffEnergyAndVirial)
{
  const Simulation simulation(ideal);
  simulation.compute("c", shell);
  simulation.run("velocity all set 0 0 0; fix b all gpucoord linear c_c 1; run 0");
  EXPECT_GT(simulation.value("press"), 1);
  simulation.run("fix_modify b energy no virial no; run 0");
  EXPECT_EQ(simulation.value("pe"), 0);
  EXPECT_EQ(simulation.value("press"), 0);
  EXPECT_GT(simulation.value("f_b"), 1);
}

TEST(Bias, OutputIsIntensiveInReducedUnits)
{
  const Simulation simulation(ideal);
  simulation.compute("c", shell);
  simulation.run("fix b all gpucoord linear c_c 2; thermo_style custom c_c f_b f_b[1];"
                 "thermo_modify norm yes format float %.3f; run 0");
  const double s = oracle::evaluate(simulation.system(), shell).value;
  const std::string log = simulation.log();
  std::istringstream row(log.substr(log.find('\n', log.rfind("f_b[1]"))));
  for (const double expected : {s, 2 * s, s}) {
    double printed = 0;
    row >> printed;
    EXPECT_NEAR(printed, expected, 0.01);
  }
}

TEST(Bias, VirialIsTheDerivativeOfTheEnergyUnderStrain)
{
  if (options().tolerance > 1e-8) GTEST_SKIP() << "Float is too coarse for differences";
  const Simulation simulation(ideal);
  simulation.run("change_box all triclinic; velocity all set 0 0 0");
  simulation.compute("one", shell + " reduce moment 2");
  simulation.compute("two", "few gpucoord group B r0 3 center group1");
  simulation.compute("three", "few gpucoord/distance A");
  simulation.run("compute c all gpucoord/combine 20 c_one 2 c_two -1 c_three; fix b all gpucoord "
                 "harmonic c_c 1 0;"
                 "thermo_style custom pe pxx pxy; run 0");
  constexpr double pressure_unit = 68568.415;
  constexpr double strain = 1e-6;
  const double length = simulation.value("ly");
  const auto stress = [&](const char *pressure) {
    return simulation.value(pressure) * simulation.value("vol") / pressure_unit;
  };
  const auto energy_after = [&](const std::string &change) {
    simulation.run("change_box all " + change + " remap units box; run 0");
    return simulation.value("pe");
  };
  const double xx = stress("pxx");
  const double xy = stress("pxy");
  const double sheared = energy_after(fmt::format("xy final {}", strain * length));
  EXPECT_NEAR((energy_after(fmt::format("xy final {}", -strain * length)) - sheared) / (2 * strain),
              xy, 1e-6 * std::abs(xx));
  energy_after("xy final 0");
  const double stretched = energy_after(fmt::format("x scale {}", 1 + strain));
  const double squeezed = energy_after(fmt::format("x scale {}", (1 - strain) / (1 + strain)));
  EXPECT_NEAR((squeezed - stretched) / (2 * strain), xx, 1e-6 * std::abs(xx));
}

TEST(Bias, APointStaysPutUnderABarostatAndTheVirialKnows)
{
  if (options().tolerance > 1e-8) GTEST_SKIP() << "Float is too coarse for differences";
  const Simulation simulation(ideal);
  simulation.run("change_box all triclinic; velocity all set 0 0 0");
  const std::string definition = "A gpucoord point 2 15 3 r0 3 cutoff 7";
  simulation.compute("c", definition);
  simulation.run("fix b all gpucoord linear c_c 1");
  // The slope of the value when each x[row] grows by a strain times x[column] - fixed.
  const auto slope = [&](int row, int column, double fixed) {
    constexpr double strain = 1e-6;
    const auto value = [&](double by) {
      oracle::System system = simulation.system();
      for (oracle::Atom &atom : system.atoms) atom.x[row] += by * (atom.x[column] - fixed);
      for (oracle::Triple &edge : system.edge) edge[row] += by * edge[column];
      return oracle::evaluate(system, definition).value;
    };
    return (value(strain) - value(-strain)) / (2 * strain);
  };
  const auto virial = [&](int k) {
    return simulation.value(fmt::format("c_thermo_press[{}]*vol/68568.415", k));
  };
  for (const double fixed : {8.5, 4.0}) {
    simulation.run(std::string("fix p all nph tri 1 1 1000 ptemp 300 ") +
                   (fixed == 4 ? "fixedpoint 4 4 4" : "") + "; run 0");
    for (int k = 0; k < 3; ++k) EXPECT_NEAR(virial(1 + k), -slope(k, k, fixed), 1e-6);
    EXPECT_NEAR(virial(4), -slope(0, 1, 0), 1e-6);
    EXPECT_NEAR(virial(5), -slope(0, 2, 0), 1e-6);
    EXPECT_NEAR(virial(6), -slope(1, 2, 0), 1e-6);
    simulation.run("unfix p");
  }
}

TEST(Bias, ACombinationIsTheSumOfItsParts)
{
  const Simulation simulation(ideal);
  const std::string distance = "few gpucoord/distance B component y";
  simulation.compute("one", shell);
  simulation.compute("two", distance);
  simulation.run(
      "compute inner all gpucoord/combine 2 c_one -3 c_two; compute c all gpucoord/combine 2 "
      "c_inner 1 c_one;"
      "compute g all reduce sumsq c_c[1] c_c[2] c_c[3]; thermo_style custom c_c c_g[*]; run 0");
  const oracle::Answer one = oracle::evaluate(simulation.system(), shell);
  const oracle::Answer two = oracle::evaluate(simulation.system(), distance);
  EXPECT_NEAR(simulation.value("c_c"), 5 * one.value - 6 * two.value, close_to(5 * one.value));
  double squares = 0;
  for (std::size_t i = 0; i < one.gradient.size(); ++i)
    squares += oracle::square(5 * one.gradient[i][1] - 6 * two.gradient[i][1]);
  EXPECT_NEAR(simulation.value("c_g[2]"), squares, close_to(2 * squares));
}

TEST(Bias, FixesThatShareAComputeEvaluateItOnce)
{
  const auto launches = [](const std::string &fixes) {
    const Simulation simulation(ideal);
    simulation.compute("c", shell);
    simulation.run("compute twice all gpucoord/combine 2 c_c; fix md all nve;" + fixes + "; run 1");
    return simulation.failure_points_in("run 5 pre no");
  };
  const std::string first = "fix a all gpucoord walls c_c 1 NULL 1e6";
  EXPECT_GT(launches(first), 0);
  EXPECT_EQ(launches(first + "; fix b all gpucoord walls c_twice 1 NULL 1e6"), launches(first));
}

struct Wander {
  double total;
  double bias;
};

// The root mean square changes, over 2,000 steps of NVE, of what should be conserved and of the
// energy that the bias has taken from the atoms. `parameters` are a harmonic bias's.
Wander wander(const std::string &parameters)
{
  const Simulation simulation{Fluid{}};
  simulation.compute("c", shell);
  simulation.run("pair_modify shift yes; timestep 1; fix md all nve; thermo_style custom step "
                 "etotal c_c; run 500;"
                 "variable s0 equal $(c_c); variable steered equal v_s0+(step-500)/50;"
                 "fix b all gpucoord harmonic c_c " +
                 parameters + "; run 0");
  const double start = simulation.value("etotal");
  Wander squares{};
  constexpr int samples = 40;
  for (int k = 0; k < samples; ++k) {
    simulation.run("run 50 pre no post no");
    squares.total += oracle::square(simulation.value("etotal-f_b[3]") - start);
    squares.bias += oracle::square(simulation.value("f_b-f_b[3]"));
  }
  return {std::sqrt(squares.total / samples), std::sqrt(squares.bias / samples)};
}

TEST(Bias, AStaticBiasConservesEnergyAsWellAsNone)
{
  const Wander biased = wander("0.1 v_s0");
  EXPECT_LT(biased.total, 2 * wander("0 v_s0").total);
  EXPECT_GT(biased.bias, 20 * biased.total);
}

TEST(Bias, WorkAccountsForTheEnergyOfSteering)
{
  const Wander steered = wander("0.1 v_steered");
  // Moving the centre in jumps of 0.02 is off by K/2 times a jump times the 40 travelled.
  const double from_jumps = 0.1 / 2 * 0.02 * 40;
  EXPECT_LT(steered.total, from_jumps);
  EXPECT_GT(steered.bias, 50 * from_jumps);
}

TEST(Bias, TrialsAndMinimisersDoNoWork)
{
  const Simulation simulation(ideal);
  simulation.compute("c", "A gpucoord/distance B");
  // Both the value and the target depend on the masses, so they change with every trial.
  simulation.run("variable goal equal 100*xcm(few,x)+100*xcm(B,y); fix b all gpucoord harmonic c_c "
                 "1e-5 v_goal;"
                 "fix mc all atom/swap 1 10 29494 1e5 types 1 2; run 0");
  const double before = simulation.value("v_goal");
  simulation.run("run 1 pre no");
  const double after = simulation.value("v_goal");
  const double s = simulation.value("f_b[1]");
  const double work = 0.5e-5 * (oracle::square(s - after) - oracle::square(s - before));
  EXPECT_NE(before, after);
  EXPECT_NEAR(simulation.value("f_b[3]"), work, 1e-12);
  simulation.run("unfix mc; minimize 0 0 5 20");
  EXPECT_NEAR(simulation.value("f_b[3]"), work, 1e-12);
}

std::string steering(const std::string &keywords)
{
  return "compute c " + shell + " " + keywords +
         "; variable goal equal 230+step/2; fix b all gpucoord harmonic c_c 0.2 v_goal; fix md all "
         "nve; ";
}

TEST(Restart, ASplitRunContinuesAsTheUnsplitOne)
{
  // One instance at a time, since some versions load a plugin only into the first.
  const std::pair<double, double> unsplit = [] {
    const Simulation whole{Fluid{}};
    whole.run(steering(options().keywords) + "run 60");
    return std::pair(whole.value("f_b[1]"), whole.value("f_b[3]"));
  }();
  const std::string file = scratch_file("split.restart");
  const auto first_half = [&](const Simulation &simulation) {
    simulation.run(Fluid{}.script() + ";" + steering(simulation.keywords()) +
                   "run 30; write_restart " + file);
  };
  const auto second_half = [&](const Simulation &simulation) {
    simulation.run("read_restart " + file + "; neighbor 1 bin;" + steering(simulation.keywords()) +
                   "run 30");
    return std::pair(simulation.value("f_b[1]"), simulation.value("f_b[3]"));
  };
  const auto expect_same = [&](std::pair<double, double> got) {
    EXPECT_NEAR(got.first, unsplit.first, close_to(unsplit.first));
    EXPECT_NEAR(got.second, unsplit.second, close_to(10 * unsplit.second));
  };

  // Between one plain rank and whatever this run has, in both directions.
  MPI_Comm alone = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, rank(), 0, &alone);
  first_half(Simulation());
  if (rank() == 0) expect_same(second_half(Simulation(alone, false)));
  if (rank() == 0) first_half(Simulation(alone, false));
  MPI_Barrier(MPI_COMM_WORLD);
  expect_same(second_half(Simulation()));
  MPI_Comm_free(&alone);
}

// The file was written by data/in.restart-v1, and must never be made anew.
const std::string from_version_1 = "; pair_style zero 3; pair_coeff * *; compute c all gpucoord r0 "
                                   "1; fix b all gpucoord linear c_c ";

TEST(Restart, AVersion1FileOpensWhole)
{
  const Simulation simulation;
  simulation.run("read_restart " + options().data + "/v1.restart" + from_version_1 + "10; run 0");
  EXPECT_EQ(simulation.value("f_b[3]"), 5);
  // The last slope was kept too: raising it by 4 costs 4 times the value of 1/2.
  simulation.run("clear; read_restart " + options().data + "/v1.restart" + from_version_1 +
                 "14; run 0");
  EXPECT_EQ(simulation.value("f_b[3]"), 7);
}

TEST(Restart, AParameterThatJumpsGetsAWarning)
{
  const auto log_of = [](const std::string &run) {
    const Simulation simulation;
    simulation.run("variable s equal ramp(0,20); read_restart " + options().data + "/v1.restart" +
                   from_version_1 + "v_s; " + run);
    return simulation.log();
  };
  EXPECT_THAT(log_of("run 20 upto"), HasSubstr("SLOPE jumps from 10 in the restart file to 0"));
  EXPECT_THAT(log_of("run 20 upto start 0 stop 20"), testing::Not(HasSubstr("jumps")));
}

TEST(Restraint, AJumpBetweenTwoRunsGetsTheSameWarning)
{
  const auto log_of = [](const std::string &runs) {
    const Simulation simulation{Fluid{}};
    simulation.run("variable s equal ramp(0,20); compute c all gpucoord r0 1 " +
                   simulation.keywords() + "; fix b all gpucoord linear c_c v_s; " + runs);
    return simulation.log();
  };
  for (const std::string pre : {"yes", "no"}) {
    EXPECT_THAT(log_of("run 2; run 2 pre " + pre),
                HasSubstr("SLOPE jumps from 20 at the end of the last run to 0"));
    EXPECT_THAT(log_of("run 2 start 0 stop 4; run 2 start 0 stop 4 pre " + pre),
                testing::Not(HasSubstr("jumps")));
    EXPECT_THAT(log_of("run 4 start 0 stop 4 pre " + pre + " every 1 NULL"),
                testing::Not(HasSubstr("jumps")));
  }
}

TEST(Restart, ANewerRecordIsRefusedByName)
{
  std::stringstream bytes;
  bytes << std::ifstream(options().data + "/v1.restart", std::ios::binary).rdbuf();
  std::string text = bytes.str();
  const double version = 4;
  const std::size_t record = text.find("gpucoord") + sizeof "gpucoord" + sizeof(int);
  text.replace(record, sizeof version, reinterpret_cast<const char *>(&version), sizeof version);
  EXPECT_THAT(Simulation().error_of("read_restart " + write_file("v4.restart", text) +
                                    from_version_1 + "10"),
              HasSubstr("Fix gpucoord b: its restart record has version 4"));
}

} // namespace
} // namespace lammps_test
