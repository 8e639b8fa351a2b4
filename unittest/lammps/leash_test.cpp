// When a lone site on the CPU may go without a scan of all atoms.
#include "lammps/simulation.h"

#include "neighbor.h"

namespace lammps_test {
namespace {

const std::string ion = "ion gpucoord group A r0 3 cutoff 5 stretch no";
const std::string biased =
    "compute c " + ion + " device cpu; fix b all gpucoord linear c_c 0.01; fix md all nve;";
constexpr int steps = 60;

// The scan is that variable's only failure point.
long scans(const Simulation &simulation, const std::string &setting)
{
  simulation.run(Fluid{}.script() + ";" + setting + ";" + biased);
  return simulation.failure_points_in(fmt::format("run {}", steps));
}

TEST(Leash, SparesMostScans)
{
  for (const char *setting : {"", "fix heat all langevin 600 600 1000 5"})
    EXPECT_LT(scans(Simulation(MPI_COMM_WORLD, false), setting), steps / 2) << setting;
}

TEST(Leash, IsWithheldWhereLammpsCannotVouchForTheAtoms)
{
  for (const char *setting :
       {"neigh_modify check no every 5", "neigh_modify every 2", "neigh_modify delay 4",
        "run_style respa 2 2", "group A dynamic all every 1", "fix unknown all viscous 0"})
    EXPECT_GT(scans(Simulation(MPI_COMM_WORLD, false), setting), steps) << setting;
}

TEST(Leash, EndsWithTheRun)
{
  const Simulation simulation(MPI_COMM_WORLD, false);
  simulation.run(Fluid{}.script() + ";" + biased + "run 0");
  do simulation.run("run 1 pre no post no");
  while (simulation->neighbor->ago != 0);
  simulation.run("group A type 2; run 1 pre no post no");
  ASSERT_EQ(simulation->neighbor->ago, 1);
  const double value = simulation.value("f_b[1]");
  EXPECT_NEAR(value, oracle::evaluate(simulation.system(), ion).value,
              oracle::double_tolerance * value);
}

} // namespace
} // namespace lammps_test
