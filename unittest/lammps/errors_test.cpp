// Errors, warnings and the log.
#include "core/failure.h"
#include "graph/backends.h"
#include "lammps/simulation.h"

#include "atom.h"
#include "update.h"

namespace lammps_test {
namespace {

using testing::HasSubstr;
using testing::Not;

const std::string bias =
    "compute c A gpucoord r0 3 cutoff 5; fix b all gpucoord harmonic c_c 0.01 200; ";

std::string error_of(const std::string &commands, const Fluid &fluid = {})
{
  return Simulation(fluid).error_of(commands);
}

std::string log_of(const std::string &commands, const Fluid &fluid = {})
{
  const Simulation simulation(fluid);
  simulation.run(commands);
  return simulation.log();
}

TEST(Errors, NameTheCause)
{
  const std::string pairs = write_file("pairs", "1 2\n# a comment\n3 999\n");
  const std::pair<std::string, std::string> cases[] = {
      {"compute c A gpucoord", "Compute gpucoord c: keyword 'r0' is required"},
      {"compute c A gpucoord r0 3 colour red", "unknown keyword 'colour'"},
      {"compute c A gpucoord r0 3 group Z", "group 'Z' does not exist"},
      {"compute c A gpucoord/distance Z", "Compute gpucoord/distance c: group 'Z' does not exist"},
      {"compute c A gpucoord/distance", "missing value for group2"},
      {"compute c A gpucoord r0 3 group nobody center group2; run 0", "group 'nobody' is empty"},
      {"compute c nobody gpucoord r0 3 reduce mean; run 0", "group 'nobody' is empty"},
      {"compute c A gpucoord r0 3 group few; group few delete; run 0",
       "group 'few' does not exist"},
      {"compute c all gpucoord r0 3 pairs /no/such/file", "can't read pairs file /no/such/file"},
      {"compute c all gpucoord r0 3 pairs " + pairs + "; run 0", "line 3: there is no atom 999"},
      {"compute c all gpucoord r0 3 ids1 9,2-130000000:2; run 0", "there is no atom 258"},
      {"compute c all gpucoord r0 3 ids1 1-130000000 group A center group1; run 0",
       "there is no atom 257"},
      {"compute c all gpucoord/combine", "missing value for a coefficient"},
      {"compute c all gpucoord/combine 1 c_x", "compute x does not exist"},
      {"compute c all gpucoord/combine 1 c_thermo_pe", "not one of the gpucoord styles"},
      {bias + "compute d A gpucoord/combine 1 c_c", "the group must be all"},
      {bias + "compute d all gpucoord/combine 1 c_c 2", "missing value for the variable"},
      {bias + "compute d all gpucoord/combine 1 c_c; uncompute c; compute c all gpucoord/combine 1 "
              "c_d; run 0",
       "is part of itself"},
      {"fix b all gpucoord", "missing value for the bias"},
      {"fix b all gpucoord cubic c_c", "must be one of harmonic, walls, linear, plumed, colvars"},
      {"fix b all gpucoord linear c_x 1", "Fix gpucoord b: compute x does not exist"},
      {bias + "fix d A gpucoord linear c_c 1", "the group must be all"},
      {bias + "fix d all gpucoord linear c_c v_x; run 0", "variable x does not exist"},
      {bias + "variable x atom 1; fix d all gpucoord linear c_c v_x; run 0", "not equal-style"},
      {bias + "variable x equal 9-step; fix d all gpucoord walls c_c 1 5 v_x; run 9",
       "LO (5) is above HI (4)"},
      {bias + "uncompute c; run 0", "compute c does not exist"},
      {bias + "run 1; uncompute c; run 1 pre no", "compute c does not exist"},
      {bias + "fix d all gpucoord plumed /no/such/file c_c",
       "can't read PLUMED input /no/such/file"}};
  for (const auto &[commands, message] : cases)
    EXPECT_THAT(error_of(commands), HasSubstr(message)) << commands;

  Fluid atomic;
  atomic.atom_style = "atomic";
  EXPECT_THAT(error_of("compute c A gpucoord r0 3 exclude molecule", atomic),
              HasSubstr("molecule IDs"));
}

TEST(Errors, CiteTheFileThatRaisedThem)
{
  EXPECT_THAT(error_of("fix b all gpucoord linear c_x 1"), HasSubstr("compute_gpucoord.cpp:"));
  EXPECT_THAT(error_of("compute c A gpucoord r0 3 pairs /no/file"), HasSubstr("pair_file.cpp:"));
}

TEST(Errors, VerletSplitIsRefused)
{
  // That style needs a package and two partitions, and only its name is looked at.
  const Simulation simulation{Fluid{}};
  delete[] simulation->update->integrate_style;
  simulation->update->integrate_style = LAMMPS_NS::utils::strdup("verlet/split");
  EXPECT_THAT(simulation.error_of(bias + "run 0"), HasSubstr("verlet/split is not supported"));
}

TEST(Errors, AMasslessGroupHasNoCentre)
{
  const Simulation simulation(MPI_COMM_WORLD, false);
  simulation.run(Fluid{}.script() + "; compute c few gpucoord group B r0 3 center group1");
  std::fill_n(simulation->atom->mass, 4, 0.0);
  EXPECT_THAT(simulation.error_of("run 0"), HasSubstr("group 'few' has no mass"));
}

TEST(Errors, DeviceGpuNeedsAGpu)
{
  if (gpucoord::gpu_problem().empty()) GTEST_SKIP() << "This machine has a GPU";
  const Simulation simulation(MPI_COMM_WORLD, false); // KOKKOS might have one of another make.
  EXPECT_THAT(simulation.error_of(Fluid{}.script() + "; compute c A gpucoord r0 3 device gpu"),
              HasSubstr("needs a usable GPU"));
}

TEST(Errors, DeviceKokkosNeedsKokkos)
{
  const Simulation simulation(MPI_COMM_WORLD, false);
  EXPECT_THAT(simulation.error_of(Fluid{}.script() + "; compute c A gpucoord r0 3 device kokkos"),
              HasSubstr("'device kokkos' needs LAMMPS's KOKKOS package"));
}

TEST(Errors, ANonNumericCoordinateOnOneRankStopsAll)
{
  for (const char *path : {"tiles", "points"}) {
    const Simulation simulation{Fluid{}};
    simulation.compute("c", std::string("all gpucoord r0 3 cutoff 5 path ") + path);
    simulation.run("thermo_style custom c_c; run 0");
    if (rank() == rank_count() - 1) simulation->atom->x[0][1] = NAN;
    EXPECT_THAT(simulation.error_of("neigh_modify once yes; run 0 pre no"),
                HasSubstr("non-numeric coordinate"));
  }
}

// One rank fails; every rank must get the error, and the next run must be right.
TEST(Errors, AFailureAtEachAllocationAndLaunchReachesEveryRank)
{
  const std::string pairs = write_file("pairs", "1 2\n3 200\n");
  const std::string definitions[] = {
      "A gpucoord group B r0 3 cutoff 5 path tiles exclude molecule reduce softmax 1",
      "few gpucoord group B r0 3 reduce moment 2", "few gpucoord/distance B",
      "all gpucoord r0 3 pairs " + pairs};
  const long live = gpucoord::allocation_counts().live;
  for (const std::string &definition : definitions) {
    const Simulation simulation{Fluid{}};
    simulation.run("displace_atoms all random 0.05 0.05 0.05 3");
    for (long passes = 0;; ++passes) {
      SCOPED_TRACE(definition + ", failure point " + std::to_string(passes));
      simulation.compute("c", definition);
      simulation.run("fix b all gpucoord linear c_c 0.01");
      const int victim = static_cast<int>(passes % rank_count());
      if (rank() == victim) gpucoord::inject_failure(passes);
      const std::string error = simulation.error_of("run 0 post no");
      int reached = gpucoord::inject_failure(-1) < 0 ? 1 : 0;
      MPI_Bcast(&reached, 1, MPI_INT, victim, MPI_COMM_WORLD);
      if (reached == 0) {
        EXPECT_EQ(error, "");
        EXPECT_GT(passes, 8);
        break;
      }
      EXPECT_THAT(error, HasSubstr("injected failure"));
      EXPECT_TRUE(simulation.output_agrees("c", definition));
      simulation.run("unfix b; uncompute c");
    }
  }
  EXPECT_EQ(gpucoord::allocation_counts().live, live);
}

TEST(Errors, DynamicsCannotBeBiasedByACountThatMovesInSteps)
{
  const auto error_with = [](const std::string &style) {
    return error_of("compute q A gpucoord/steinhardt switch step cutoff 5; compute c " + style +
                    "; fix b all gpucoord walls c_c 1 -1 1e6; fix md all nve; run 1");
  };
  const std::string cluster = "A gpucoord/cluster cutoff 5 ";
  const std::string step = " { switch step cutoff 0.1 }";
  for (const std::string &style : {std::string("A gpucoord switch step cutoff 5"), cluster,
                                   cluster + "count weights filter c_q morethan" + step,
                                   "A gpucoord r0 3 reduce morethan" + step})
    EXPECT_THAT(error_with(style), HasSubstr("exerts no force. Bias a smooth count")) << style;
  for (const std::string &style :
       {std::string("all gpucoord/cluster cutoff 5 of c_q"),
        cluster + "count weights filter c_q morethan { switch cubic d0 0.1 cutoff 0.9 }"})
    EXPECT_EQ(error_with(style), "") << style;
}

TEST(Errors, SuchACountMayBePrintedOrBiasMonteCarloMoves)
{
  const std::string count = "compute c A gpucoord/cluster cutoff 3.05; ";
  const std::string biased = count + "fix b all gpucoord linear c_c 1; ";
  const std::string swaps = "fix mc all atom/swap 1 1 7 300 types 1 2; ";
  EXPECT_EQ(error_of(count + "fix b all gpucoord linear c_c 0; fix md all nve; run 1"), "");
  EXPECT_EQ(error_of(biased + "fix md all nve; run 0"), "");
  EXPECT_THAT(log_of(biased + swaps + "run 1"), Not(HasSubstr("no force")));
  EXPECT_THAT(log_of(biased + swaps + "fix md all nve; run 1"),
              HasSubstr("only the Monte Carlo moves feel it"));
}

TEST(Errors, AnOrderParameterNeedsRoomForItsBonds)
{
  const auto too_small = testing::AllOf(HasSubstr("further images"), HasSubstr("'replicate'"));
  const std::string q6 = "compute c all gpucoord/steinhardt ";
  EXPECT_THAT(error_of(q6 + "r0 3 cutoff 8.6; run 0"), too_small);
  EXPECT_THAT(error_of(q6 + "r0 6; run 0"), too_small);
  EXPECT_EQ(error_of(q6 + "r0 3; run 0"), "");
  EXPECT_EQ(error_of("compute c few gpucoord r0 3 cutoff 9 origin 1 sphere 4 6 12; run 0"), "");
  EXPECT_THAT(error_of(q6 + "r0 3 cutoff 8.4; fix b all gpucoord linear c_c 1; run 0;"
                            "fix d all deform 1 x scale 0.97; run 3"),
              too_small);
  // A tilt makes the box narrower, but here it brings no image closer.
  Fluid tilted;
  tilted.region = "prism 0 4 0 4 0 4 2 0 0";
  EXPECT_EQ(error_of(q6 + "r0 3 cutoff 8.4; run 0", tilted), "");
}

TEST(Warnings, ABiasedVariableWithNoPairInReach)
{
  const auto log_with = [](const std::string &keywords) {
    return log_of("compute c few gpucoord " + keywords +
                  "; fix b all gpucoord linear c_c 1; run 0");
  };
  for (const std::string form :
       {"group B", "group B reduce lessthan 2 6 12", "point 1 1 1 center group1"}) {
    EXPECT_THAT(log_with(form + " r0 0.3 cutoff 0.6"), HasSubstr("c_c has no pair in reach"))
        << form;
    EXPECT_THAT(log_with(form + " r0 0.3"), HasSubstr("c_c has no pair in reach")) << form;
    EXPECT_THAT(log_with(form + " r0 3 cutoff 6"), Not(HasSubstr("no pair in reach"))) << form;
  }
}

TEST(Warnings, TooManyPairsWithoutACutoff)
{
  EXPECT_THAT(log_of("compute c all gpucoord r0 3.5; run 0"), Not(HasSubstr("tolerance")));
  EXPECT_THAT(log_of("replicate 3 3 2; compute c all gpucoord r0 3.5; run 0"),
              HasSubstr("'tolerance 0.001' would imply a cutoff of 11.066"));
}

TEST(Log, EachRunHasOneLineForEachCompute)
{
  const std::string log = log_of("compute c A gpucoord r0 3 cutoff 5 path tiles; run 0; run 0");
  EXPECT_THAT(log,
              testing::ContainsRegex(
                  "(Compute gpucoord c: device [a-z]+, path tiles, precision double, cutoff 5, "
                  "pairs [1-9][0-9]+, list memory [0-9.]+ kB\n.*){2}"));
  EXPECT_THAT(log, Not(testing::ContainsRegex("(Compute gpucoord.*){3}")));
  EXPECT_THAT(log_of("compute c A gpucoord r0 3 cutoff 9 path tiles; run 0"),
              HasSubstr("path points (tiles can't serve a cutoff of half the box"));
  Fluid no_pair;
  no_pair.pair = "";
  EXPECT_THAT(log_of("compute c A gpucoord r0 3 cutoff 5 path tiles; run 0", no_pair),
              HasSubstr("no usable bins"));
}

} // namespace
} // namespace lammps_test
