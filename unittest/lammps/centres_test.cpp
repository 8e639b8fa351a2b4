// Centres whose image flags are wrong, and points in a box that changes.
#include "lammps/simulation.h"

#include "utils.h"

namespace lammps_test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

// Atom 1 is a probe, and the others lie in a row along x, with the right flags. The box is 17 long.
Fluid row(int atoms, double start, double spacing, bool bonded = false)
{
  Fluid fluid;
  fluid.after_atoms = "delete_atoms group all; create_atoms 1 single 1 3 1 units box;";
  for (int k = 0; k < atoms; ++k)
    fluid.after_atoms +=
        fmt::format("create_atoms 1 single 0.5 1 1 units box; group last id {};"
                    "displace_atoms last move {} 0 0 units box; group last delete;",
                    k + 2, start + k * spacing - 0.5);
  fluid.after_atoms += "group row id 2:99; set group all mol 1; set atom 1 mol 2;"
                       "bond_style zero; bond_coeff 1;";
  for (int k = 2; k <= atoms && bonded; ++k)
    fluid.after_atoms += fmt::format("create_bonds single/bond 1 {} {};", k, k + 1);
  return fluid;
}

const std::string forget_flags = "set group all image 0 0 0;";
const std::string from_probe = "compute c all gpucoord/distance row ids1 1 component x ";
const std::string show = "; thermo_style custom c_c; run 0";

TEST(Centres, AGroupThatTheFlagsSplitIsJoinedFromThenOn)
{
  const Simulation simulation(row(4, 15, 1));
  simulation.run(from_probe +
                 "; fix b all gpucoord linear c_c 2;"
                 "compute g row reduce sum c_c[1]; thermo_style custom c_c c_g; run 0");
  EXPECT_NEAR(simulation.value("c_c"), -1.5, 1e-9);
  EXPECT_THAT(simulation.log(), Not(HasSubstr("seem to split")));
  simulation.run(forget_flags + "run 0");
  EXPECT_NEAR(simulation.value("c_c"), -1.5, 1e-9);
  EXPECT_NEAR(simulation.value("f_b"), -3, 1e-9);
  EXPECT_NEAR(simulation.value("c_g"), 1, 1e-9);
  EXPECT_THAT(simulation.log(), HasSubstr("seem to split group 'row' across a boundary, so"));
}

TEST(Centres, WholeFlagsFollowsThemWithAWarning)
{
  const Simulation simulation(row(4, 15, 1));
  simulation.run(forget_flags + from_probe + "whole flags" + show);
  EXPECT_NEAR(simulation.value("c_c"), 7, 1e-9);
  EXPECT_THAT(simulation.log(), HasSubstr("its centre follows them"));
}

TEST(Centres, EachMoleculeIsJoinedAndSoIsAnOrigin)
{
  for (const std::string keywords :
       {"center group1 per molecule r0 3", "r0 3 origin 2-5 sphere 4 6 12 nmax 5"}) {
    const Simulation simulation(row(4, 15, 1));
    simulation.run("compute c all gpucoord " + keywords + show);
    const double whole = simulation.value("c_c");
    simulation.run(forget_flags + "run 0");
    EXPECT_GT(whole, 0.5);
    EXPECT_NEAR(simulation.value("c_c"), whole, 1e-9) << keywords;
  }
}

TEST(Centres, ALongMoleculeHasItsCentreWithOrWithoutFlags)
{
  // Only its bonds can tell where a molecule ends that is longer than the box.
  for (const auto &[atoms, bonded] : {std::pair(9, false), std::pair(16, true)}) {
    const Simulation simulation(row(atoms, 10, 1.5, bonded));
    const double want = 10 + 0.75 * (atoms - 1) - 18;
    simulation.run(from_probe + show);
    EXPECT_NEAR(simulation.value("c_c"), want, 1e-9);
    EXPECT_THAT(simulation.log(), Not(HasSubstr("seem to split")));
    simulation.run(forget_flags + "run 0");
    EXPECT_NEAR(simulation.value("c_c"), want, 1e-9);
  }
}

TEST(Centres, BondsVouchForTheFarEndsOfAMolecule)
{
  const Simulation simulation(row(9, 10, 1.5, true));
  simulation.run("compute c all gpucoord/distance all ids1 1 ids2 2,10 component x" + show);
  EXPECT_NEAR(simulation.value("c_c"), -2, 1e-9);
  EXPECT_THAT(simulation.log(), Not(HasSubstr("seem to split")));
}

TEST(Centres, WhatAChainCannotJoinIsAnError)
{
  const auto error_of = [](const std::string &compute) {
    return Simulation(row(9, 10, 1.5)).error_of(forget_flags + compute + show);
  };
  EXPECT_THAT(error_of("compute c all gpucoord/distance all ids1 1 ids2 2,10,3-9"),
              AllOf(HasSubstr("'whole chain' can't join it"), HasSubstr("'set ... image'")));
  EXPECT_THAT(error_of(from_probe + "pbc no"), HasSubstr("'pbc no' relies on them"));
}

TEST(Centres, ARerunWithoutFlagsIsJoinedWhenTheGroupCrosses)
{
  const Simulation simulation(row(4, 11, 1));
  const std::string frames = scratch_file("frames");
  const std::string dump = "write_dump all custom " + frames + " id x y z modify append yes;";
  simulation.run(dump + "displace_atoms row move 4 0 0 units box; reset_timestep 1;" + dump +
                 forget_flags + from_probe + "; fix b all gpucoord linear c_c 1; rerun " + frames +
                 " dump x y z");
  EXPECT_NEAR(simulation.value("f_b[1]"), -1.5, 1e-9);
}

TEST(Centres, SoIsADynamicGroupWhenItGainsAnAtomAcrossTheBoundary)
{
  const Simulation simulation(row(4, 15, 1));
  simulation.run(forget_flags +
                 "variable in atom (id>1)&&(id<4||step>1); group some dynamic all var in;"
                 "compute c all gpucoord/distance some ids1 1 component x;"
                 "fix b all gpucoord linear c_c 1; run 4");
  EXPECT_NEAR(simulation.value("f_b[1]"), -1.5, 1e-9);
}

// Neither fix tells about which place it scales the box. Nor does fix npt, in an installed LAMMPS.
TEST(Points, TheVirialFollowsTheWayThatTheBoxReallyChanges)
{
  if (options().tolerance > 1e-8) GTEST_SKIP() << "Float is too coarse for differences";
  const std::string definition = "A gpucoord point 2 15 3 r0 3 cutoff 7";
  const std::pair<const char *, double> cases[] = {
      {"fix p all deform 2 x final 0 17.2 units box; run 3", 0},
      {"fix p all deform 2 x scale 1.01; run 3", 8.5},
      {"fix p all box/relax x 1e4 fixedpoint 4 4 4; minimize 0 0 2 9", 4}};
  for (const auto &[commands, fixed] : cases) {
    const Simulation simulation{Fluid{}};
    simulation.compute("c", definition);
    simulation.run("fix b all gpucoord linear c_c 1; compute w all pressure NULL fix;"
                   "thermo_style custom c_w[1];" +
                   std::string(commands));
    constexpr double strain = 1e-6;
    const auto value = [&, fixed = fixed](double by) {
      oracle::System system = simulation.system();
      for (oracle::Atom &atom : system.atoms) atom.x[0] += by * (atom.x[0] - fixed);
      system.edge[0][0] *= 1 + by;
      return oracle::evaluate(system, definition).value;
    };
    EXPECT_NEAR(simulation.value("c_w[1]*vol/68568.415"),
                (value(-strain) - value(strain)) / (2 * strain), 1e-6)
        << commands;
  }
}

} // namespace
} // namespace lammps_test
