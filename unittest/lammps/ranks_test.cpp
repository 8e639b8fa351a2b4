// What the ranks say to each other in a steady step, and what happens when that is not enough.
#include "lammps/watcher.h"

#include "core/failure.h"
#include "support/traffic.h"

#include "atom.h"
#include "fix.h"
#include "info.h"
#include "modify.h"

#include <ostream>

namespace lammps_test {
namespace {

using Definitions = std::vector<std::string>;

const std::string on_tiles = " r0 3 cutoff 5 path tiles";
const std::string shell = "A gpucoord" + on_tiles;
const std::string cross = "A gpucoord group B" + on_tiles;
const std::string ion = "ion gpucoord group B r0 3 cutoff 5 path points";
const std::string q6 = "all gpucoord/steinhardt r0 3 cutoff 4.5 path tiles";
const std::string molecules = "all gpucoord center group1 per molecule whole flags" + on_tiles;

// Atoms that hardly move, so that no list is renewed.
void start_slowly(const Simulation &simulation, const Definitions &definitions)
{
  simulation.run("variable triple atom 1+floor(id/3); set group all mol v_triple");
  for (std::size_t k = 0; k < definitions.size(); ++k) {
    simulation.compute(fmt::format("c{}", k), definitions[k]);
    simulation.run(fmt::format("fix b{0} all gpucoord harmonic c_c{0} 1e-6 0", k));
  }
  simulation.run("fix md all nve; timestep 1e-4; thermo 0; run 4 post no");
}

struct Step {
  double exchanges;
  double all_reduces;

  bool operator==(const Step &other) const
  {
    return exchanges == other.exchanges && all_reduces == other.all_reduces;
  }
};

std::ostream &operator<<(std::ostream &out, const Step &step)
{
  return out << step.exchanges << " exchanges and " << step.all_reduces << " all-reduces";
}

// What the biases add. The two runs start and end alike.
Step steady_step(const Definitions &definitions, const std::string &commands = "")
{
  const auto ten_steps = [&](const Definitions &biased) {
    const Simulation simulation{Fluid{}};
    start_slowly(simulation, biased);
    simulation.run(commands + "; run 4 post no");
    const traffic::Counts shorter = traffic::of([&] { simulation.run("run 5 pre no post no"); });
    return traffic::of([&] { simulation.run("run 15 pre no post no"); }) - shorter;
  };
  const traffic::Counts added = ten_steps(definitions) - ten_steps({});
  return {added.exchanges / 10, added.all_reduces / 10};
}

class Ranks : public testing::Test {
protected:
  void SetUp() override
  {
    if (rank_count() == 1) GTEST_SKIP() << "One rank sends nothing";
  }
};

TEST_F(Ranks, ASteadyStepHasOneExchangeAndOneAllReduceForAllVariables)
{
  EXPECT_EQ(steady_step({shell}), (Step{1, 1}));
  Definitions many = {cross, "all gpucoord exclude molecule" + on_tiles};
  for (int k = 0; k < 20; ++k) many.push_back(shell + fmt::format(" d0 {}", 0.01 * k));
  EXPECT_EQ(steady_step(many), (Step{1, 1}));
}

TEST_F(Ranks, TheVirialAddsNone)
{
  EXPECT_EQ(steady_step({shell}, "fix press all press/berendsen iso 0 0 1e6 modulus 1e6"),
            (Step{1, 1}));
}

TEST_F(Ranks, EachFurtherStageAddsAtMostOneOfEach)
{
  EXPECT_EQ(steady_step({shell + " reduce morethan 5 6 12", cross + " reduce softmax 1", cross}),
            (Step{2, 1}));
  EXPECT_EQ(steady_step({shell + " reduce moment 2"}), (Step{2, 2}));
  EXPECT_EQ(steady_step({q6}), (Step{2, 2}));
}

// One all-reduce takes their positions to all ranks, in the place of an exchange.
TEST_F(Ranks, IonsAndCentresBringTheirGradientsWithTheValues)
{
  Definitions ions;
  for (int k = 1; k <= 40; ++k)
    ions.push_back(fmt::format("all gpucoord ids1 {} group B r0 3 cutoff 5 path points", k));
  ions.emplace_back("A gpucoord center group1 group B r0 3");
  EXPECT_EQ(steady_step(ions), (Step{0, 2}));
  EXPECT_EQ(steady_step({ion}, "fix press all press/berendsen iso 0 0 1e6 modulus 1e6"),
            (Step{0, 2}));
  EXPECT_EQ(steady_step({ion, shell + " reduce morethan 5 6 12"}), (Step{2, 2}));
}

// Each companion changes what else the all-reduce carries, or whether it carries those gradients.
TEST_F(Ranks, ThoseGradientsAreRightBesideEveryOtherKindOfVariable)
{
  const std::string few = "few gpucoord group all r0 3 cutoff 5 path points";
  const std::string centre = "A gpucoord center group1 group B r0 3";
  for (const std::string &companion :
       {shell, shell + " reduce morethan 5 6 12", cross + " reduce softmax 1",
        shell + " reduce moment 2", few + " reduce morethan 5 6 12", molecules,
        std::string("ion gpucoord/distance few")}) {
    SCOPED_TRACE(companion);
    const Simulation simulation{Fluid{}};
    simulation.run("variable triple atom 1+floor(id/3); set group all mol v_triple");
    const Watcher watcher(simulation, {ion, companion, few, centre});
    simulation.run("fix md all nve; run 4");
    EXPECT_EQ(watcher.force_calls(), 5);
  }
}

TEST_F(Ranks, OtherSitesThatAllRanksKnowAddAnAllReduceOnTheWayBack)
{
  EXPECT_EQ(steady_step({ion, "ion gpucoord/distance few"}), (Step{0, 3}));
}

TEST_F(Ranks, CentresOfMoleculesAddAnExchangeEachWay)
{
  // As created, a rank's atoms have consecutive IDs. On two ranks, no molecule would then span
  // both, or all that do would have their first atom on one, and each rank would send only one way.
  Step step = steady_step({molecules, shell}, "variable far atom 1+id%85; set group all mol v_far;"
                                              "displace_atoms all move 4.25 4.25 4.25 units box");
  // A rank with nothing to send or receive counts no exchange.
  double most = step.exchanges;
  MPI_Allreduce(MPI_IN_PLACE, &most, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  step.exchanges = most;
  EXPECT_EQ(step, (Step{3, 3}));
}

// Still atoms that only the biases act on, in a box that is much longer than the halos are thick.
Fluid long_box()
{
  Fluid fluid;
  fluid.region = "block 0 12 0 3 0 3";
  fluid.cells = {12, 3, 3};
  fluid.before_box = "processors * 1 1";
  fluid.pair = "pair_style lj/cut 3; pair_coeff * * 0 1";
  return fluid;
}

// One jump outruns only the pruned lists, and the other the halos too.
constexpr double jumps[] = {0.4, 25};

std::string jump_at_step_7(double length)
{
  return fmt::format("neigh_modify once yes; variable dx equal 1e-4*step+{}*(step>6);"
                     "fix jump few move variable v_dx NULL NULL NULL NULL NULL units box;",
                     length);
}

TEST_F(Ranks, ASuddenJumpIsRightAtOnce)
{
  for (const double length : jumps) {
    const Simulation simulation(long_box());
    const Watcher watcher(simulation,
                          {shell, cross + " reduce softmax 1", shell + " reduce moment 2"});
    simulation.run(jump_at_step_7(length) + "run 10");
    EXPECT_EQ(watcher.force_calls(), 11);
  }
}

std::vector<double> forces_by_id(const Simulation &simulation)
{
  const std::vector<oracle::Atom> atoms = simulation.system().atoms;
  const std::vector<double> forces = simulation.gather(simulation->atom->f, 3);
  std::vector<double> sorted(forces.size());
  for (std::size_t k = 0; k < forces.size(); ++k)
    sorted[3 * (atoms[k / 3].id - 1) + k % 3] = forces[k];
  return sorted;
}

void expect_as_in_a_new_run(const Simulation &simulation)
{
  const double value = simulation.value("f_b[1]");
  const std::vector<double> forces = forces_by_id(simulation);
  // Without displace_atoms, LAMMPS would lose an atom that has jumped over a whole rank.
  simulation.run("displace_atoms all move 0 0 0; neigh_modify once no; run 0");
  EXPECT_NEAR(simulation.value("f_b[1]"), value, options().tolerance * value);
  EXPECT_THAT(forces_by_id(simulation),
              testing::Pointwise(testing::DoubleNear(options().tolerance), forces));
}

TEST_F(Ranks, ASuddenJumpIsRightForOrderParametersToo)
{
  for (const double length : jumps) {
    const Simulation simulation(long_box());
    simulation.compute("q", q6);
    simulation.compute("c", "all gpucoord/local average c_q" + on_tiles);
    simulation.run("fix b all gpucoord linear c_c 100;" + jump_at_step_7(length) + "run 7");
    expect_as_in_a_new_run(simulation);
  }
}

// A watcher's own fix would keep the bias from starting ahead of LAMMPS's reverse communication.
TEST_F(Ranks, AMeetingThatIsPutOffGivesTheSameForcesWithOrWithoutAJump)
{
  for (const std::string &definition :
       {shell, cross + " reduce softmax 1", shell + " reduce moment 2"}) {
    for (const double length : {0.0, jumps[0], jumps[1]}) {
      SCOPED_TRACE(fmt::format("{}, with a jump of {}", definition, length));
      const Simulation simulation(long_box());
      simulation.compute("c", definition);
      simulation.run("fix b all gpucoord linear c_c 1;" + jump_at_step_7(length) + "run 7");
      expect_as_in_a_new_run(simulation);
    }
  }
}

// Halos are packed as soon as the atoms have moved, and a GPU starts on them beside the force
// field.
TEST_F(Ranks, PositionsAreReadEarlyUnlessALongRangeSolverMayRewriteThem)
{
  if (!LAMMPS_NS::Info::has_package("KSPACE")) GTEST_SKIP() << "This LAMMPS has no KSPACE";
  for (const bool tilted : {false, true}) {
    Fluid charged;
    charged.atom_style = "charge";
    if (tilted) charged.region = "prism 0 4 0 4 0 4 0.5 0 0";
    charged.pair = "pair_style lj/cut/coul/long 5; pair_coeff * * 0.2 2.5; kspace_style pppm 0.01;"
                   "set group all charge 0.1; set atom 1*128 charge -0.1";
    const Simulation simulation(charged);
    simulation.compute("c", shell);
    simulation.run("fix md all nve; fix b all gpucoord linear c_c 2; run 5");
    const int hooks = simulation->modify->fmask[simulation->modify->find_fix("b")];
    EXPECT_EQ((hooks & LAMMPS_NS::FixConst::POST_INTEGRATE) == 0, tilted);
    const double value = oracle::evaluate(simulation.system(), shell).value;
    EXPECT_NEAR(simulation.value("f_b[1]"), value, options().tolerance * value);
  }
}

TEST_F(Ranks, HalosThatWerePackedEarlyAreThoseOfTheStep)
{
  const Simulation simulation{Fluid{}};
  simulation.compute("c", shell);
  simulation.run("fix md all nve; fix b all gpucoord linear c_c 0.01; neigh_modify once yes;"
                 "run 0");
  for (int steps = 2; steps < 6; ++steps) {
    simulation.run(fmt::format("run {} pre no post no", steps));
    const double value = oracle::evaluate(simulation.system(), shell).value;
    EXPECT_NEAR(simulation.value("f_b[1]"), value, options().tolerance * value);
  }
}

// Each failure point of three steps. The longer run is halted, so its last step has no output.
TEST_F(Ranks, AFailureInASteadyStepReachesEveryRankByTheEndOfTheRun)
{
  const Definitions batches[] = {
      {shell}, {cross + " reduce softmax 1", shell + " reduce moment 2"}, {ion, shell}, {q6}};
  for (const Definitions &definitions : batches) {
    for (const char *run : {"run 3 pre no post no", "run 9 pre no post no"}) {
      const Simulation simulation{Fluid{}};
      start_slowly(simulation, definitions);
      simulation.run("variable now equal step; fix stop all halt 1 v_now > 6 error continue");
      for (long passes = 0;; ++passes) {
        SCOPED_TRACE(definitions[0] + ", " + run + ", failure point " + std::to_string(passes));
        simulation.run("reset_timestep 0; run 4 post no");
        const int victim = static_cast<int>(passes % rank_count());
        if (rank() == victim) gpucoord::inject_failure(passes);
        const std::string error = simulation.error_of(run);
        int reached = gpucoord::inject_failure(-1) < 0 ? 1 : 0;
        MPI_Bcast(&reached, 1, MPI_INT, victim, MPI_COMM_WORLD);
        if (reached == 0) {
          EXPECT_EQ(error, "");
          EXPECT_GT(passes, 30);
          break;
        }
        EXPECT_THAT(error, testing::HasSubstr("injected failure"));
      }
      if (definitions[0] != q6) {
        EXPECT_TRUE(simulation.output_agrees("c0", definitions[0]));
      }
    }
  }
}

} // namespace
} // namespace lammps_test
