// The oracle's result in every kind of LAMMPS run.
#include "lammps/watcher.h"
#include "support/random_cases.h"

#include "atom.h"
#include "modify.h"
#include "neighbor.h"

namespace lammps_test {
namespace {

const std::string nve = "fix md all nve";

struct Setting {
  std::string name;
  Fluid fluid;
  std::string before_bias;
  std::string fixes = nve;
  std::string runs = "run 40";
  int respa_level = 0;
};

std::ostream &operator<<(std::ostream &out, const Setting &setting) { return out << setting.name; }

Fluid fluid_with(std::string Fluid::*part, const std::string &text, Fluid fluid = {})
{
  fluid.*part = text;
  return fluid;
}

Fluid filling(const std::array<int, 3> &cells, const std::string &region)
{
  Fluid fluid;
  fluid.cells = cells;
  fluid.region = region;
  return fluid;
}

const Fluid tilted = fluid_with(&Fluid::region, "prism 0 4 0 4 0 4 1 -1 1");
const Fluid atomic = fluid_with(&Fluid::atom_style, "atomic");
const Fluid slab = fluid_with(&Fluid::before_box, "boundary p p f",
                              fluid_with(&Fluid::after_atoms, "change_box all z delta -1 1"));
const Fluid dimers = fluid_with(
    &Fluid::after_atoms, "bond_style harmonic; bond_coeff 1 20 3; create_bonds single/bond 1 1 2;"
                         "create_bonds single/bond 1 7 8; create_bonds single/bond 1 31 32");

std::vector<Setting> box_settings()
{
  const std::string barostat = "fix md all npt temp 600 600 200 ";
  return {
      {"plain", {}, ""},
      {"npt", {}, "", barostat + "aniso 1 1 300"},
      {"npt_tilted", tilted, "", barostat + "tri 30000 30000 300"},
      {"berendsen", {}, "", nve + "; fix p all press/berendsen iso 1 1 100 modulus 100000"},
      {"deform_with_flips", tilted, "", nve + "; fix d all deform 1 xy delta 20 remap x units box",
       "run 80"},
      {"deform_without_atoms", tilted, "",
       nve + "; fix d all deform 1 xz delta 3 remap none units box"},
      {"strong_tilt", fluid_with(&Fluid::region, "prism 0 4 0 4 0 4 7 -5 3"), ""},
      {"shrinks_below_twice_the_cutoff",
       fluid_with(&Fluid::pair, "pair_style lj/cut 2; pair_coeff * * 0 1"), "",
       nve + "; fix d all deform 1 x scale 0.45 remap x"},
      {"two_dimensions",
       fluid_with(&Fluid::before_box, "dimension 2", filling({8, 8, 0}, "block 0 8 0 8 -0.1 0.1")),
       "", nve + "; fix flat all enforce2d"},
      {"fixed_boundary", slab, "", nve + "; fix w all wall/reflect zlo EDGE zhi EDGE"},
      {"shrink_wrapped", fluid_with(&Fluid::before_box, "boundary s p m"), ""},
      {"change_box",
       {},
       "",
       nve,
       "run 9; change_box all x scale 1.1 remap; run 9; change_box all triclinic; change_box all "
       "xy final 1 remap; run 9"},
      {"far_from_the_origin",
       fluid_with(&Fluid::after_atoms,
                  "change_box all x delta 1e6 1e6 y delta -1e6 -1e6 remap units box"),
       ""}};
}

std::vector<Setting> atom_settings()
{
  const std::string exchange = nve + "; compute_modify thermo_temp dynamic/dof yes; ";
  return {
      {"dynamic_groups",
       {},
       "region half block 0 2.6 INF INF INF INF; group A dynamic all region half every 1;"
       "region top block INF INF 1.6 4 INF INF; group B dynamic all region top every 3"},
      {"gcmc", atomic, "", exchange + "fix mc B gcmc 5 6 3 2 29494 600 -6 0.5 full_energy",
       "run 20"},
      {"atom_swap", {}, "", nve + "; fix mc all atom/swap 5 4 29494 600 types 1 2", "run 20"},
      {"deposit", atomic, "region gas block 0 4 0 4 0 4",
       exchange + "fix in A deposit 8 1 4 12345 region gas near 1.9 units box attempt 500"},
      {"evaporate", atomic, "group rest subtract all few; region corner block 0 2 0 4 0 4",
       exchange + "fix out rest evaporate 5 3 corner 38277"},
      {"delete_atoms",
       {},
       "",
       nve,
       "run 10; group gone id 100:170; delete_atoms group gone; run 10"},
      {"sorting", {}, "atom_modify sort 3 2.0; neigh_modify every 3 delay 0 check no"},
      // On a GPU, KOKKOS aborts if atoms carry more data in the first tiled run than before it.
      {"tiled_balance", filling({3, 4, 3}, "block 0 4 0 4 0 4"), "run 0; comm_style tiled",
       nve + "; fix lb all balance 10 0.9 rcb"},
      {"ranks_without_atoms",
       fluid_with(&Fluid::before_box, "processors * 1 1", filling({1, 4, 4}, "block 0 8 0 4 0 4")),
       ""},
      {"empty_group", {}, "group B clear"},
      {"per_atom_masses", atomic,
       "fix m all property/atom rmass mol ghost yes; variable m atom 5+id%11; set group all mass "
       "v_m;"
       "variable k atom id%5; set group all mol v_k"},
      {"molecules_without_ghosts", atomic,
       "fix m all property/atom mol; variable k atom id%5; set group all mol v_k"},
      {"rigid_bodies",
       {},
       "group free subtract all few; neigh_modify exclude group few few",
       "fix md free nve; fix body few rigid single"},
      {"shake", dimers, "", nve + "; fix bonds all shake 1e-6 50 0 b 1"},
      {"centre_across_the_boundary", {}, "displace_atoms all move -0.35 -0.35 -0.25"}};
}

std::vector<Setting> driver_settings()
{
  const std::string dump = scratch_file("rerun.dump");
  return {
      {"minimize", {}, "displace_atoms all random 0.1 0.1 0.1 77", "", "minimize 0 0 15 60"},
      {"minimize_the_box",
       {},
       "displace_atoms all random 0.1 0.1 0.1 77",
       "fix r all box/relax aniso 0 vmax 0.01",
       "minimize 0 0 10 40"},
      {"respa", dimers, "run_style respa 2 4 bond 1 pair 2"},
      {"respa_inner_level", dimers, "run_style respa 2 3 bond 1 pair 2", nve, "run 15", 1},
      {"rerun",
       {},
       "",
       nve,
       "dump d all custom 10 " + dump + " id x y z ix iy iz; run 40; undump d; rerun " + dump +
           " dump x y z ix iy iz wrapped yes"},
      {"pre_no", {}, "", nve, "run 10; run 10 pre no post no; run 20 pre no every 5 NULL"},
      {"reset_timestep",
       {},
       "",
       nve,
       "run 10; reset_timestep 10; displace_atoms A move 0.1 0 0; run 0; reset_timestep 0; run 10"},
      {"written_between_runs",
       {},
       "",
       nve,
       "run 13; write_restart " + scratch_file("between.restart") + "; run 13; write_data " +
           scratch_file("between.data") + "; run 13"}};
}

std::vector<Setting> neighbour_settings()
{
  return {{"no_pair_style", fluid_with(&Fluid::pair, ""), ""},
          {"hybrid",
           fluid_with(&Fluid::pair, "pair_style hybrid lj/cut 5 lj/cut 4; pair_coeff * * lj/cut 1 "
                                    "0.2 2.5; pair_coeff 1 1 lj/cut 2 0.1 2.4"),
           ""},
          {"short_pair_cutoff",
           fluid_with(&Fluid::pair, "pair_style lj/cut 0.8; pair_coeff * * 0 0.5"), ""},
          {"nsq", {}, "neighbor 1 nsq"},
          {"multi", {}, "neighbor 1 multi"},
          {"multi_communication", {}, "neighbor 1 multi; comm_modify mode multi"},
          {"no_skin", {}, "neighbor 0 bin"},
          {"exclude", {}, "neigh_modify exclude type 1 2"},
          {"include", fluid_with(&Fluid::before_box, "atom_modify sort 0 0; atom_modify first A"),
           "neigh_modify include A; comm_modify group A"},
          {"once", fluid_with(&Fluid::pair, "pair_style lj/cut 3; pair_coeff * * 0 1"),
           "neigh_modify once yes", nve, "run 90"},
          {"delay", {}, "neigh_modify delay 30", nve, "run 70"},
          {"check_no", {}, "neigh_modify every 20 delay 0 check no", nve, "run 70"},
          {"newton_off", fluid_with(&Fluid::before_box, "newton off"), ""},
          {"special_bonds", dimers, "special_bonds lj 0 0 0.5"}};
}

std::vector<std::string> standard_variables(const Simulation &simulation)
{
  const std::string exclusion = simulation->atom->molecule_flag != 0 ? " exclude molecule" : "";
  return {"A gpucoord r0 3 cutoff 4.8 path tiles",
          "A gpucoord group B r0 2.5 nn 4 mm 9 cutoff 4.5 path tiles reduce morethan 2 6 12" +
              exclusion,
          "few gpucoord group B r0 3 path points",
          "B gpucoord group few r0 3 cutoff 7 center group2 whole flags",
          "few gpucoord/distance A whole flags",
          "ion gpucoord group A r0 3 nn 12 cutoff 5",
          "few gpucoord group all r0 2 d0 1 cutoff 3.5 path points reduce moment 2",
          "few gpucoord group A r0 3 cutoff 5 center group1 whole chain"};
}

// At a flip, fix deform/kk aborts by itself.
std::string fixes_of(const Setting &setting)
{
  const std::size_t deform = setting.fixes.find("fix d all deform 1 xy");
  if (!options().kokkos() || deform == std::string::npos) return setting.fixes;
  return std::string(setting.fixes).insert(deform, "suffix off;") + "; suffix on";
}

// LAMMPS's error for these would take the tests down with it.
bool is_refused_by_kokkos(const Setting &setting)
{
  const auto has = [&](const char *text) {
    return setting.before_bias.find(text) != std::string::npos;
  };
  return options().kokkos() && (has("1 nsq") || has("1 multi"));
}

// Under KOKKOS, these runs take another course without the watcher's copies to the host.
bool repeats(const Setting &setting)
{
  return !options().kokkos() ||
         (setting.name != "atom_swap" && setting.name != "evaporate" && setting.name != "rerun");
}

// Runs the setting under a watcher, and again with no fix in front. Returns why KOKKOS can't run it
// even without us, or nothing.
std::string watch(const Setting &setting, std::vector<std::string> variables = {})
{
  if (is_refused_by_kokkos(setting)) return "KOKKOS supports only 'bin' neighbour lists";
  if (options().kokkos() && rank_count() > 1 && setting.name == "shake" &&
      Simulation()->modify->fix_map->count("shake/kk") == 0)
    return "Under KOKKOS on several ranks, the plain fix shake crashes on these atoms by itself";
  const std::string start = setting.fluid.script() + ";" + setting.before_bias;
  try {
    std::optional<std::vector<Watcher::Outcome>> model;
    for (const bool is_in_front : {true, false}) {
      const Simulation simulation;
      simulation.run(start);
      if (variables.empty()) variables = standard_variables(simulation);
      const Watcher watcher(simulation, variables, setting.respa_level, model);
      simulation.run(fixes_of(setting));
      if (is_in_front) watcher.watch_output();
      simulation.run(setting.runs);
      EXPECT_GT(watcher.force_calls(), 9);
      EXPECT_GT(watcher.virial_calls(), 0);
      if (model && !model->empty()) {
        EXPECT_EQ(watcher.outcomes().size(), model->size());
      }
      model = repeats(setting) ? watcher.outcomes() : std::vector<Watcher::Outcome>{};
    }
    return "";
  } catch (const std::exception &) {
    if (!options().kokkos()) throw;
    std::string problem =
        Simulation().error_of(start + ";" + fixes_of(setting) + ";" + setting.runs);
    if (problem.empty()) throw;
    return problem;
  }
}

class InSetting : public testing::TestWithParam<Setting> {};

TEST_P(InSetting, MatchesTheOracle)
{
  const std::string obstacle = watch(GetParam());
  if (!obstacle.empty()) GTEST_SKIP() << obstacle;
}

INSTANTIATE_TEST_SUITE_P(Boxes, InSetting, testing::ValuesIn(box_settings()),
                         testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(Atoms, InSetting, testing::ValuesIn(atom_settings()),
                         testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(Drivers, InSetting, testing::ValuesIn(driver_settings()),
                         testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(Neighbours, InSetting, testing::ValuesIn(neighbour_settings()),
                         testing::PrintToStringParamName());

TEST(Settings, RandomCombinations)
{
  const std::vector<Setting> boxes = box_settings();
  int watched = 0;
  for (unsigned seed = 0; seed < 25; ++seed) {
    oracle::Dice dice(seed);
    Setting setting = boxes[dice.below(static_cast<int>(boxes.size()))];
    setting.fluid.before_box += dice.pick({"", "; newton off"});
    setting.before_bias += dice.pick(
        {";", "; neighbor 0.3 bin", "; neighbor 1 nsq", "; neigh_modify every 7 delay 0 check no"});
    setting.before_bias +=
        dice.pick({"", "; atom_modify sort 2 3.0", "; neigh_modify exclude type 3 3"});
    setting.before_bias +=
        dice.pick({"", "; variable pick atom (id+step)%5<3; group B dynamic all var pick every 4"});
    setting.runs +=
        dice.pick({"", "; run 10 pre no", "; group gone id 30:60; delete_atoms group gone; run 5"});
    std::vector<std::string> variables(3);
    for (std::string &variable : variables)
      variable =
          random_variable(dice) + dice.pick({"", " path tiles", " path tiles", " path points"});
    SCOPED_TRACE("seed " + std::to_string(seed) + ": " + setting.name + setting.before_bias);
    watched += watch(setting, variables).empty() ? 1 : 0;
  }
  EXPECT_GT(watched, 10);
}

TEST(Settings, TwoThousandStepsWithManyReneighbourings)
{
  for (const char *policy : {"every 1 delay 0 check yes", "every 20 delay 0 check no"}) {
    const Simulation simulation{Fluid{}};
    simulation.run(std::string("group C id 1:256:3; neigh_modify ") + policy);
    const Watcher watcher(simulation, {"C gpucoord r0 3 cutoff 5.5 path tiles"});
    simulation.run(nve + "; run 2000");
    EXPECT_EQ(watcher.force_calls(), 2001);
    EXPECT_GE(simulation->neighbor->ncalls, 100);
  }
}

TEST(Settings, FormulasAndReductionsOverSitesAndPairs)
{
  const Simulation simulation{Fluid{}};
  simulation.run("group few id 1:256:50");
  std::vector<std::string> variables;
  variables.reserve(oracle::further_switches.size());
  for (const std::string &function : oracle::further_switches)
    variables.push_back("few gpucoord group B " + function);
  std::vector<std::string> reductions = oracle::further_reductions;
  reductions.insert(reductions.end(), {"reduce mean", "reduce moment 3", "reduce softmax 0.001"});
  for (const std::string &reduction : reductions)
    for (const std::string start :
         {"A gpucoord r0 3 cutoff 5 path tiles ", "few gpucoord/distance B ",
          "B gpucoord/distance few ", "few gpucoord/distance NULL "})
      variables.push_back(start + reduction);
  const Watcher watcher(simulation, variables);
  simulation.run(nve + "; neigh_modify every 2 delay 0 check no; run 4");
  EXPECT_EQ(watcher.force_calls(), 5);
}

TEST(Settings, AComputeUsedOnlyEveryHundredSteps)
{
  const Simulation simulation{Fluid{}};
  const std::string definition = "A gpucoord group B r0 3 cutoff 5 path tiles";
  simulation.compute("c", definition);
  simulation.run(nve + "; thermo 100; thermo_style custom step c_c; run 0");
  for (int k = 0; k < 4; ++k) {
    simulation.run("run 100 pre no post no");
    EXPECT_TRUE(simulation.output_agrees("c", definition));
  }
}

TEST(Settings, AfterClear)
{
  const Simulation simulation;
  for (const Fluid &fluid : {Fluid{}, tilted}) {
    simulation.run("clear;" + fluid.script());
    const Watcher watcher(simulation, standard_variables(simulation));
    simulation.run(nve + "; run 10");
    EXPECT_EQ(watcher.force_calls(), 11);
  }
}

TEST(Settings, EachPartitionKeepsToItsOwnRanks)
{
  if (rank_count() == 1) GTEST_SKIP() << "It takes several ranks";
  MPI_Comm world = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, rank() == 0 ? 0 : 1, rank(), &world);
  {
    const Simulation simulation(world);
    simulation.run((rank() == 0 ? tilted : Fluid{}).script());
    const Watcher watcher(simulation, standard_variables(simulation));
    simulation.run(nve + (rank() == 0 ? "; run 25" : "; run 15"));
    EXPECT_GT(watcher.force_calls(), 15);
  }
  MPI_Comm_free(&world);
}

TEST(Settings, AComputeDoesNotChangeThePhysics)
{
  const auto trajectory = [](bool with_compute) {
    // KOKKOS's own atomics don't repeat to the bit.
    const Simulation simulation(MPI_COMM_WORLD, false);
    simulation.run(dimers.script());
    if (with_compute) {
      simulation.compute("c", "A gpucoord r0 3 cutoff 8 path tiles");
      simulation.run("thermo_style custom step pe press c_c");
    }
    simulation.run(nve + "; run 100");
    return std::pair(simulation.gather(simulation->atom->x, 3), simulation->atom->nghost);
  };
  EXPECT_TRUE(trajectory(true) == trajectory(false));
}

} // namespace
} // namespace lammps_test
