// Many biases in one LAMMPS, and the ways to name their sites.
#include "lammps/watcher.h"

#include "atom.h"
#include "neighbor.h"

namespace lammps_test {
namespace {

using testing::HasSubstr;
using testing::Not;

const std::string ion = "ion gpucoord group A r0 3 cutoff 5 stretch no";

std::string ions(int count)
{
  std::string script;
  for (int k = 1; k <= count; ++k)
    script += fmt::format("compute c{0} all gpucoord ids1 {0} group A r0 3 cutoff 5 {1};"
                          "fix b{0} all gpucoord harmonic c_c{0} 0.01 5;",
                          k, options().keywords);
  return script;
}

void expect_forces(const Simulation &simulation,
                   const std::vector<std::pair<std::string, double>> &slopes)
{
  std::vector<double> missing = simulation.gather(simulation->atom->f, 3);
  for (const auto &[definition, slope] : slopes) {
    const oracle::Answer want = oracle::evaluate(simulation.system(), definition);
    for (std::size_t k = 0; k < missing.size(); ++k)
      missing[k] += slope * want.gradient[k / 3][k % 3];
  }
  EXPECT_THAT(missing, testing::Each(testing::DoubleNear(0, options().tolerance)));
}

Fluid ideal()
{
  Fluid fluid;
  fluid.pair = "pair_style lj/cut 3; pair_coeff * * 0 1";
  return fluid;
}

TEST(Engine, SitesByIdByMoleculeAndAsChainsFollowTheOracle)
{
  const Simulation simulation{Fluid{}};
  simulation.run("variable triple atom 1+floor(id/3); set group all mol v_triple");
  const std::string molecules = "all gpucoord center group1 per molecule whole flags";
  const Watcher watcher(
      simulation, {"all gpucoord ids1 1,7,10-200:3 ids2 5-250:2 r0 3 cutoff 5 path tiles",
                   "all gpucoord ids1 9,3,9 group B r0 3 cutoff 5 truncate 4 reduce softmax 1",
                   molecules + " r0 3 cutoff 5 path tiles reduce moment 2",
                   "A gpucoord group B center both per molecule whole chain r0 3 cutoff 5",
                   "all gpucoord ids1 40-60 center group1 whole chain group A r0 4",
                   "A gpucoord r0 3 cutoff 5 pbc no",
                   "all gpucoord/distance all ids1 200,7 ids2 30-35 whole chain"});
  simulation.run("fix md all npt temp 600 600 200 iso 1 1 500; atom_modify sort 10 2");
  watcher.watch_output();
  simulation.run("run 30");
  EXPECT_EQ(watcher.force_calls(), 31);
}

TEST(Engine, APointFollowsItsVariables)
{
  const Simulation simulation(ideal());
  simulation.compute("c", "A gpucoord point v_x 2 v_z r0 3 cutoff 5");
  simulation.run("variable x equal 1+step/4; variable z equal xcm(few,z); fix md all nve;"
                 "fix b all gpucoord linear c_c 0.5; thermo 0; run 12");
  const std::string now =
      fmt::format("A gpucoord point 4 2 {} r0 3 cutoff 5", simulation.value("v_z"));
  expect_forces(simulation, {{now, 0.5}});
  EXPECT_TRUE(simulation.output_agrees("c", now));
  EXPECT_THAT(simulation.error_of("variable x delete; run 0"),
              HasSubstr("variable x does not exist"));
}

TEST(Engine, AFixBetweenTwoBiasesSeesTheFirstAlone)
{
  const Simulation simulation(ideal());
  const std::string shell = "A gpucoord r0 3 cutoff 5 path tiles reduce ";
  simulation.compute("first", shell + "moment 2");
  simulation.compute("second", shell + "moment 3");
  simulation.compute("third", ion);
  simulation.run(
      "fix md all nve; fix a all gpucoord linear c_first 2; fix zero all setforce 0 0 0;"
      "fix b all gpucoord linear c_second 3; fix c all gpucoord linear c_third 1; run 7");
  expect_forces(simulation, {{shell + "moment 3", 3}, {ion, 1}});
  simulation.run("unfix zero; fix zero all setforce 0 NULL NULL; unfix b; unfix c; run 3");
  EXPECT_EQ(simulation.value("fx[1]"), 0);
  EXPECT_NE(simulation.value("fy[1]"), 0);
}

TEST(Engine, AParameterSeesTheBiasBeforeIt)
{
  const Simulation simulation(ideal());
  simulation.compute("c", ion);
  simulation.run("variable k equal f_a[1]+c_c; fix md all nve; fix a all gpucoord linear c_c 0.01;"
                 "fix b all gpucoord linear c_c v_k; thermo 0; run 5");
  const double s = oracle::evaluate(simulation.system(), ion).value;
  expect_forces(simulation, {{ion, 0.01 + 2 * s}});
}

TEST(Engine, ASteadyStepOfTwoHundredBiasesTakesNoMoreStagesThanOne)
{
  const auto failure_points = [](int count) {
    const Simulation simulation(ideal());
    simulation.run(ions(count) + "fix md all nve; timestep 0.01; thermo 0; run 5 post no");
    long most = simulation.failure_points_in("run 20 pre no post no");
    MPI_Allreduce(MPI_IN_PLACE, &most, 1, MPI_LONG, MPI_MAX, MPI_COMM_WORLD);
    return most;
  };
  if (options().keywords.find("tiles") != std::string::npos)
    GTEST_SKIP() << "Each tile list has a sweep";
  EXPECT_EQ(failure_points(200), failure_points(1));
}

TEST(Engine, EachOfManyBiasesHasItsOwnValueAndEnergy)
{
  const Simulation simulation(ideal());
  simulation.run(ions(60) + "fix md all nve; thermo 0; run 9");
  std::vector<std::pair<std::string, double>> slopes;
  double energy = 0;
  for (int k = 1; k <= 60; ++k) {
    const std::string definition = fmt::format("all gpucoord ids1 {} group A r0 3 cutoff 5", k);
    const double s = oracle::evaluate(simulation.system(), definition).value;
    EXPECT_NEAR(simulation.value(fmt::format("f_b{}[1]", k)), s, options().tolerance * s);
    slopes.emplace_back(definition, 0.01 * (s - 5));
    energy += 0.005 * (s - 5) * (s - 5);
  }
  EXPECT_NEAR(simulation.value("pe"), energy, options().tolerance * energy);
  expect_forces(simulation, slopes);
}

TEST(Engine, AGroupThatChangesBetweenRunsCountsWithoutAReneighbouring)
{
  const Simulation simulation(MPI_COMM_WORLD, false);
  simulation.run(Fluid{}.script() + "; compute c " + ion +
                 "; fix b all gpucoord linear c_c 0.01; fix md all nve; run 0");
  do simulation.run("run 1 pre no post no");
  while (simulation->neighbor->ago != 0);
  simulation.run("group A type 2; run 1 pre no post no");
  ASSERT_EQ(simulation->neighbor->ago, 1);
  const double value = simulation.value("f_b[1]");
  EXPECT_NEAR(value, oracle::evaluate(simulation.system(), ion).value,
              oracle::double_tolerance * value);
}

TEST(Engine, NestingCostsNoMoreThanItsDepthUpToALimit)
{
  const Simulation simulation(ideal());
  simulation.compute("k0", ion);
  for (int k = 1; k <= 1000; ++k)
    simulation.run(
        fmt::format("compute k{} all gpucoord/combine 0.25 c_k{} 0.75 c_k{}", k, k - 1, k - 1));
  simulation.run("fix b all gpucoord linear c_k1000 1; run 0");
  expect_forces(simulation, {{ion, 1}});
  EXPECT_THAT(simulation.error_of("compute deeper all gpucoord/combine 1 c_k1000"),
              HasSubstr("nested at most 1000 deep"));
}

TEST(Engine, TheWarningOfManyPairsComesBeforeThePlan)
{
  const auto log_of = [](const std::string &keywords) {
    const Simulation simulation(ideal());
    simulation.run("replicate 3 3 3; compute c all gpucoord r0 3 " + keywords + "; run 0");
    return simulation.log();
  };
  EXPECT_THAT(log_of("cutoff 60"),
              testing::ContainsRegex("for each site. Check that the cutoff of 60.*path points"));
  EXPECT_THAT(log_of(""), testing::ContainsRegex("with no cutoff.*path points"));
  EXPECT_THAT(log_of("cutoff 12"), Not(HasSubstr("are visited")));
}

TEST(Engine, TheLogSaysWhenTheBinsAreNotUsed)
{
  Fluid tilted;
  tilted.region = "prism 0 4 0 4 0 4 1 0 0";
  for (const bool has_bins : {false, true}) {
    if (!has_bins && options().kokkos()) continue; // KOKKOS always bins.
    const Simulation simulation(tilted);
    simulation.run(std::string("neighbor 2 ") + (has_bins ? "bin" : "nsq") +
                   "; compute c A gpucoord r0 3 cutoff 5 path tiles; run 0");
    EXPECT_EQ(simulation.log().find("on a grid of its own") == std::string::npos, has_bins);
  }
}

} // namespace
} // namespace lammps_test
