// Where LAMMPS reads the host's arrays, or treats a style differently, under KOKKOS. These tests
// hold in any run, and are meant for --lammps "-k on g 1 -sf kk".
#include "graph/backends.h"
#include "lammps/equal_variables.h"
#include "lammps/simulation.h"

#include "atom.h"
#include "modify.h"
#include "timer.h"

namespace lammps_test {
namespace {

const std::string shell = "few gpucoord group B r0 3 cutoff 5";

TEST(HostCopy, AParameterSeesTheAtomsOfItsStep)
{
  for (const char *formula : {"xcm(few,x)", "c_com[1]", "x[3]", "v_inner"}) {
    const Simulation simulation{Fluid{}};
    simulation.compute("c", shell);
    simulation.run(
        fmt::format("compute com few com; variable inner equal bound(few,xmax); variable "
                    "slope equal 0.01*{}; fix md all nve; fix b all gpucoord linear c_c "
                    "v_slope; thermo 0; run 7",
                    formula));
    const double slope = simulation.value("v_slope");
    EXPECT_NEAR(simulation.value("f_b[2]"), slope, 1e-12 * std::abs(slope)) << formula;
  }
}

TEST(HostCopy, OnlyAParameterThatMayReadAtomsCostsACopy)
{
  const Simulation simulation{Fluid{}};
  simulation.run("variable n index 4; variable t equal 2*time; variable far equal xcm(all,x)");
  const std::pair<const char *, bool> cases[] = {
      {"ramp(6,4)", false},    {"1.5e-3*step+v_n*sin(PI*v_t)", false},
      {"xcm(all,x)", true},    {"ramp(1,v_far)", true},
      {"c_thermo_temp", true}, {"temp", true},
      {"vx[1]", true},         {"f_b[1]", true}};
  for (const auto &[formula, reads] : cases) {
    simulation.run(std::string("variable p equal ") + formula);
    EXPECT_EQ(gpucoord::EqualVariables(simulation.operator->(), {"p"}).read_atoms(), reads)
        << formula;
  }
}

TEST(HostCopy, ARerunHasTheBiasForceAndLogsItsPlanOnce)
{
  Fluid ideal;
  ideal.pair = "pair_style lj/cut 3; pair_coeff * * 0 1";
  const Simulation simulation(ideal);
  const std::string dump = scratch_file("frames.dump");
  simulation.run("fix md all nve; dump d all custom 2 " + dump +
                 " id x y z; run 6; undump d; unfix md");
  simulation.compute("c", shell);
  simulation.run("fix b all gpucoord linear c_c 2; rerun " + dump + " dump x y z");
  const std::vector<double> forces = simulation.gather(simulation->atom->f, 3);
  const oracle::Answer want = oracle::evaluate(simulation.system(), shell);
  for (std::size_t k = 0; k < forces.size(); ++k)
    ASSERT_NEAR(forces[k], -2 * want.gradient[k / 3][k % 3], 2 * options().tolerance);

  simulation.run("rerun " + dump + " dump x y z");
  EXPECT_THAT(simulation.log(), testing::ContainsRegex("(Compute gpucoord c: device.*){2}"));
  EXPECT_THAT(simulation.log(),
              testing::Not(testing::ContainsRegex("(Compute gpucoord c: device.*){3}")));
}

TEST(HostCopy, TheKokkosBackendCanBeForcedBesideAnother)
{
  if (!options().kokkos()) GTEST_SKIP() << "This run has no KOKKOS";
  if (!gpucoord::has_kokkos_backend()) GTEST_SKIP() << "GPUCOORD_KOKKOS_BACKEND is off";
  Fluid ideal;
  ideal.pair = "pair_style lj/cut 3; pair_coeff * * 0 1";
  const Simulation simulation(ideal);
  simulation.run("compute k " + shell + " device kokkos; compute c " + shell +
                 " device cpu; fix md all nve; fix b all gpucoord linear c_k 2;"
                 "fix d all gpucoord linear c_c 3; run 12");
  const std::vector<double> forces = simulation.gather(simulation->atom->f, 3);
  const oracle::Answer want = oracle::evaluate(simulation.system(), shell);
  for (std::size_t k = 0; k < forces.size(); ++k)
    ASSERT_NEAR(forces[k], -5 * want.gradient[k / 3][k % 3], 5 * options().tolerance);
  EXPECT_THAT(simulation.log(), testing::HasSubstr("Compute gpucoord k: device kokkos"));
  EXPECT_THAT(simulation.log(), testing::HasSubstr("Compute gpucoord c: device cpu"));
}

TEST(HostCopy, AStopInTheSetUpEndsOnlyThatRun)
{
  if (std::getenv("PLUMED_KERNEL") == nullptr) GTEST_SKIP() << "PLUMED_KERNEL is not set";
  const std::string input = write_file(
      "stop.dat", "c: EXTRACV NAME=c\nCOMMITTOR ARG=c STRIDE=1 BASIN_LL1=0 BASIN_UL1=1000\n");
  for (const bool limited : {false, true}) {
    const Simulation simulation{Fluid{}};
    simulation.compute("c", shell);
    if (limited) simulation.run("timer timeout 1:00:00");
    simulation.run("fix md all nve; fix b all gpucoord plumed " + input + " c_c outfile " +
                   scratch_file("stop.log") + "; run 20");
    EXPECT_EQ(simulation.value("step"), 0);
    simulation.run("unfix b; run 20");
    EXPECT_EQ(simulation.value("step"), 20);
    EXPECT_NEAR(simulation->timer->get_timeout_remain(), limited ? 3000 : 0, limited ? 600 : 0);
  }
}

TEST(HostCopy, AKkFixCanBeRedefinedAndItsRecordPassesToThePlainOne)
{
  const std::string file = scratch_file("kk.restart");
  const Simulation simulation{Fluid{}};
  auto &styles = *simulation->modify->fix_map;
  styles.emplace("gpucoord/kk", styles.at("gpucoord")); // In a build without KOKKOS.
  simulation.compute("c", shell);
  simulation.run("variable s equal step; fix b all gpucoord/kk linear c_c 7; run 0;"
                 "fix b all gpucoord/kk linear c_c v_s; run 3; write_restart " +
                 file);
  const double work = 3 * oracle::evaluate(simulation.system(), shell).value;
  EXPECT_NEAR(simulation.value("f_b[3]"), work, options().tolerance * work);

  simulation.run("clear; read_restart " + file + "; compute c " + shell +
                 "; fix b all gpucoord linear c_c v_s; run 0");
  EXPECT_NEAR(simulation.value("f_b[3]"), work, options().tolerance * work);
}

} // namespace
} // namespace lammps_test
