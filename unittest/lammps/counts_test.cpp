// What a steady step costs, counted and not timed, and where the lists' cells come from.
#include "core/failure.h"
#include "lammps/simulation.h"
#include "support/traffic.h"

#include "info.h"
#include "utils.h"

#include <regex>

namespace lammps_test {
namespace {

struct StepCounts {
  long launches, waits, bytes_to_host, all_reduces;
};

StepCounts counts_of_run(const Simulation &simulation, int steps)
{
  const gpucoord::WorkCounts before = gpucoord::work_counts();
  const traffic::Counts sent =
      traffic::of([&] { simulation.run(fmt::format("run {} post no", steps)); });
  const gpucoord::WorkCounts &after = gpucoord::work_counts();
  return {after.launches - before.launches, after.waits - before.waits,
          after.bytes_to_host - before.bytes_to_host, std::lround(sent.all_reduces)};
}

// Without the start and the end of a run. Rounding down leaves out what only a few steps do.
StepCounts counts_of_step(const Simulation &simulation)
{
  constexpr int steps = 10;
  counts_of_run(simulation, steps);
  const StepCounts shorter = counts_of_run(simulation, steps);
  const StepCounts longer = counts_of_run(simulation, 2 * steps);
  return {(longer.launches - shorter.launches) / steps, (longer.waits - shorter.waits) / steps,
          (longer.bytes_to_host - shorter.bytes_to_host) / steps,
          (longer.all_reduces - shorter.all_reduces) / steps};
}

struct Budget {
  std::string name;
  std::string bias;
  int launches, waits, bytes_to_host; // On one rank. A restraint waits only for the step before.
  int all_reduces;                    // On several.
};

// The atoms stand still, so no step renews a list.
void expect_within(const std::vector<Budget> &budgets)
{
  Fluid fluid;
  fluid.region = "block 0 6 0 6 0 6";
  fluid.cells = {6, 6, 6};
  for (const Budget &budget : budgets) {
    const Simulation simulation(fluid);
    simulation.run("displace_atoms all random 0.1 0.1 0.1 1; neigh_modify once yes");
    const StepCounts plain = counts_of_step(simulation);
    simulation.run(budget.bias);
    const StepCounts step = counts_of_step(simulation);
    EXPECT_GT(step.launches, 0) << budget.name;

    if (rank_count() > 1) {
      EXPECT_LE(step.all_reduces - plain.all_reduces, budget.all_reduces) << budget.name;
      continue;
    }
    // Beside the force field, the forward half has a stream, and so a launch, of its own.
    EXPECT_LE(step.launches, budget.launches + (options().kokkos() ? 1 : 0)) << budget.name;
    EXPECT_LE(step.waits, budget.waits) << budget.name;
    EXPECT_LE(step.bytes_to_host, budget.bytes_to_host) << budget.name;
  }
}

std::string restrained(const std::string &definition, int copies = 1)
{
  std::string commands;
  for (int k = 0; k < copies; ++k)
    commands +=
        fmt::format("compute c{0} all {1}; fix b{0} all gpucoord harmonic c_c{0} 1e-12 0;", k,
                    std::regex_replace(definition, std::regex("@"), std::to_string(k + 1)));
  return commands;
}

std::string from_plumed(const std::string &actions, const std::string &arguments)
{
  static int files = 0;
  std::string zeros = "0";
  std::string slopes = "1e-9";
  for (const char letter : arguments) {
    zeros += letter == ',' ? ",0" : "";
    slopes += letter == ',' ? ",1e-9" : "";
  }
  const std::string text = fmt::format("UNITS LENGTH=A\n{}\nRESTRAINT ARG={} AT={} SLOPE={}\n",
                                       actions, arguments, zeros, slopes);
  return "fix b all gpucoord plumed " + write_file(fmt::format("counted{}.dat", ++files), text) +
         " outfile " + scratch_file("counted.log");
}

class Counts : public testing::Test {
protected:
  void SetUp() override
  {
    if (!options().keywords.empty())
      GTEST_SKIP() << "The budgets are for the default device, path and precision";
  }
};

TEST_F(Counts, OfOurOwnRestraints)
{
  const std::string ion = "gpucoord ids1 @ group all r0 3.15 nn 12 mm 24 cutoff 5";
  const std::string shell = "gpucoord r0 3.2 cutoff 6";
  expect_within({{"ion", restrained(ion), 1, 1, 160, 2},
                 {"20 ions", restrained(ion, 20), 1, 1, 480, 2},
                 {"200 ions", restrained(ion, 200), 1, 1, 3360, 2},
                 {"shell", restrained(shell), 3, 1, 160, 1},
                 {"shell as an expression", restrained("gpucoord/pair 1/(1+(r/3.2)^6) cutoff 6"), 3,
                  1, 160, 1},
                 {"morethan", restrained(shell + " reduce morethan 12 6 12"), 5, 1, 160, 1}});
}

// This program has its own copies of Open MPI's objects, so it also tests that PLUMED finds those.
TEST_F(Counts, OfPlumedFiles)
{
  if (std::getenv("PLUMED_KERNEL") == nullptr) GTEST_SKIP() << "PLUMED_KERNEL is not set";
  const std::string bonds = " SWITCH={RATIONAL R_0=3.0 NN=12 D_MAX=3.6}";
  const std::string ion = "c: COORDINATION GROUPA=1 GROUPB=1-864" + bonds + "\n";
  const std::string q6 = "c: Q6 SPECIES=1-864 MEAN" + bonds + "\n";
  std::string centres;
  std::string labels;
  for (int k = 0; k < 288; ++k) {
    centres += fmt::format("m{}: COM ATOMS={}-{}\n", k, 3 * k + 1, 3 * k + 3);
    labels += fmt::format("{}m{}", k > 0 ? "," : "", k);
  }
  const std::string shell = " SWITCH={RATIONAL R_0=3.2 D_MAX=6} MEAN";
  expect_within(
      {{"shell", from_plumed("c: COORDINATIONNUMBER SPECIES=1-864" + shell, "c.mean"), 4, 1, 160,
        3},
       {"q6", from_plumed(q6, "c.mean"), 8, 1, 160, 4},
       {"environment",
        from_plumed("c: ENVIRONMENTSIMILARITY SPECIES=1-864 SIGMA=0.45 LATTICE_CONSTANTS=4.25 "
                    "CRYSTAL_STRUCTURE=FCC MORE_THAN={RATIONAL R_0=0.5 NN=12}",
                    "c.morethan"),
        8, 1, 160, 4},
       {"ion and distance", from_plumed(ion + "d: DISTANCE ATOMS=1,4", "c,d"), 5, 2, 200, 6},
       {"ion and chain",
        from_plumed(
            ion + "WHOLEMOLECULES ENTITY0=1-12\ng: GYRATION ATOMS=1-12\nt: TORSION ATOMS=1,4,7,10",
            "c,g,t"),
        5, 2, 520, 6},
       {"q6 and volume", from_plumed(q6 + "v: VOLUME", "c.mean,v"), 8, 1, 160, 4},
       {"q6 and energy", from_plumed(q6 + "e: ENERGY\nv: VOLUME", "c.mean,e,v"), 9, 1, 160, 6},
       {"local q6",
        from_plumed(q6 + "l: LOCAL_Q6 SPECIES=c MORE_THAN={RATIONAL R_0=0.5}" + bonds,
                    "l.morethan"),
        14, 1, 200, 6},
       {"averaged q6", from_plumed(q6 + "l: LOCAL_AVERAGE SPECIES=c MEAN" + bonds, "l.mean"), 12, 1,
        160, 6},
       {"molecules",
        from_plumed(centres + "c: COORDINATIONNUMBER SPECIES=" + labels + shell, "c.mean"), 4, 1,
        160, 5}});
}

TEST_F(Counts, ARankSendsPlumedOnlyTheAtomsThatItHas)
{
  if (std::getenv("PLUMED_KERNEL") == nullptr) GTEST_SKIP() << "PLUMED_KERNEL is not set";
  if (rank_count() == 1) GTEST_SKIP() << "One rank sends nothing";
  const Simulation simulation{Fluid{}};
  simulation.run(from_plumed("g: GYRATION ATOMS=1-256", "g") + "; run 1 post no");
  constexpr int steps = 20;
  const traffic::Counts sent =
      traffic::of([&] { simulation.run(fmt::format("run {} pre no post no", steps)); });
  constexpr double all_positions = 256 * 3 * sizeof(double);
  EXPECT_LT(sent.reduced_bytes / steps, all_positions);
}

TEST_F(Counts, OfAColvarsFile)
{
  if (!LAMMPS_NS::Info::has_package("COLVARS")) GTEST_SKIP() << "This LAMMPS has no COLVARS";
  const std::string file = write_file(
      "counted.colvars", "colvar {\n name c\n coordNum {\n cutoff 3.15\n tolerance 0.001\n"
                         "group1 { atomNumbers 1 }\n group2 { atomNumbersRange 2-864 }\n}\n}\n"
                         "harmonic {\n colvars c\n centers 0\n forceConstant 1e-12\n}\n");
  expect_within(
      {{"ion", "fix b all gpucoord colvars " + file + " output " + scratch_file("counted"), 2, 1,
        160, 3}});
}

struct ListCounts {
  int from_bins, of_its_own;
};

ListCounts lists_of_run(const std::string &region, const std::string &settings)
{
  Fluid fluid;
  fluid.region = region + (region == "prism" ? " 0 6 0 6 0 6 2 -1 1" : " 0 6 0 6 0 6");
  fluid.cells = {6, 6, 6};
  const Simulation simulation(fluid);
  simulation.run(settings + ";" + restrained("gpucoord r0 3.2 cutoff 6 path tiles") +
                 "run 1000 post no");
  const std::string log = simulation.log();
  std::smatch found;
  if (!std::regex_search(
          log, found,
          std::regex("Lists of gpucoord: (\\d+) from LAMMPS's bins, (\\d+) from its own")))
    return {};
  return {std::stoi(found[1]), std::stoi(found[2])};
}

TEST_F(Counts, NineInTenListsComeFromLammpsBins)
{
  for (const std::string region : {"block", "prism"}) {
    for (const char *dynamics :
         {"fix md all nve", "fix md all npt temp 900 900 200 iso 3000 3000 2000"}) {
      const ListCounts lists = lists_of_run(region, dynamics);
      if (rank() != 0) continue;
      EXPECT_GE(lists.from_bins, 10) << region << ", " << dynamics;
      EXPECT_GE(lists.from_bins, 9 * lists.of_its_own) << region << ", " << dynamics;
    }
  }
}

TEST_F(Counts, WithoutBinsAllListsAreOurOwn)
{
  if (options().kokkos()) GTEST_SKIP() << "KOKKOS always bins";
  const ListCounts lists = lists_of_run("block", "neighbor 2 nsq; fix md all nve");
  if (rank() != 0) return;
  EXPECT_EQ(lists.from_bins, 0);
  EXPECT_GE(lists.of_its_own, 10);
}

} // namespace
} // namespace lammps_test
