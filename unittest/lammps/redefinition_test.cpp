// Fixes, computes and groups that come and go between runs.
#include "lammps/simulation.h"
#include "support/random_cases.h"

#include "atom.h"
#include "fix.h"
#include "modify.h"

namespace lammps_test {
namespace {

using testing::HasSubstr;

const std::string ideal = [] {
  Fluid fluid;
  fluid.pair = "pair_style lj/cut 3; pair_coeff * * 0 1";
  return fluid.script() + "; fix md all nve";
}();
const std::string shell = "few gpucoord group B r0 3 cutoff 5";

void expect_current(const Simulation &simulation, const std::string &formula)
{
  const double want = oracle::evaluate(simulation.system(), shell).value;
  EXPECT_NEAR(simulation.value(formula), want, options().tolerance * want) << formula;
}

TEST(Redefinition, ANewFixActsInARunWithPreNo)
{
  const Simulation simulation;
  simulation.run(ideal);
  simulation.compute("c", shell);
  simulation.run("fix a all gpucoord linear c_c 0.1; fix b all gpucoord linear c_c 0.2; run 3;"
                 "fix a all gpucoord linear c_c 0.3; run 3 pre no");
  expect_current(simulation, "f_a/0.3");
  expect_current(simulation, "f_b/0.2");
  simulation.run("unfix a; run 3 pre no");
  expect_current(simulation, "f_b/0.2");
}

TEST(Redefinition, WithinRunEveryItNeedsASetUp)
{
  for (const char *id : {"a", "b"}) {
    const Simulation simulation;
    simulation.run(ideal + "; compute c " + shell + "; fix a all gpucoord linear c_c 0.1");
    const std::string every = fmt::format(" every 2 \"fix {} all gpucoord linear c_c 0.3\"", id);
    EXPECT_EQ(simulation.error_of("run 4" + every), "");
    simulation.run("unfix " + std::string(id));
    EXPECT_THAT(simulation.error_of("run 4 pre no" + every), HasSubstr("use 'pre yes'"));
  }
}

TEST(Redefinition, AnEntryPastTheVectorIsNamed)
{
  const Simulation simulation;
  simulation.run(ideal + "; compute c " + shell + "; fix a all gpucoord linear c_c 0.1; run 0");
  EXPECT_THAT([&] { simulation->modify->get_fix_by_id("a")->compute_vector(3); },
              testing::ThrowsMessage<std::exception>(HasSubstr("3 entries, but entry 4")));
}

TEST(Redefinition, AGroupMadeAnewCountsBeforeTheNextRun)
{
  const Simulation simulation;
  simulation.run(ideal);
  simulation.compute("c", shell);
  simulation.run("run 0; group B delete; group other id 1:9; group B type 2");
  expect_current(simulation, "c_c");
}

// What a script has defined, and so what LAMMPS must do.
struct Model {
  struct Bias {
    std::string compute;
    double slope;
  };

  std::map<std::string, std::string> computes; // The value of compute k is twice that of c0.
  std::map<std::string, Bias> fixes;
  bool has_group = false;

  [[nodiscard]] bool works(const std::string &id) const
  {
    if (computes.count(id) == 0) return false;
    if (id == "k") return works("c0");
    return has_group || computes.at(id).find(" G ") == std::string::npos;
  }

  [[nodiscard]] bool biases_work() const
  {
    return std::all_of(fixes.begin(), fixes.end(),
                       [&](const auto &fix) { return works(fix.second.compute); });
  }

  [[nodiscard]] bool all_works() const
  {
    return biases_work() && std::all_of(computes.begin(), computes.end(),
                                        [&](const auto &entry) { return works(entry.first); });
  }
};

void expect_biases(const Simulation &simulation, const Model &model)
{
  const oracle::System system = simulation.system();
  std::vector<double> missing = simulation.gather(simulation->atom->f, 3);
  for (const auto &[id, bias] : model.fixes) {
    const double factor = bias.compute == "k" ? 2 : 1;
    const oracle::Answer want =
        oracle::evaluate(system, model.computes.at(bias.compute == "k" ? "c0" : bias.compute));
    EXPECT_NEAR(simulation.value("f_" + id + "[1]"), factor * want.value,
                options().tolerance * factor * want.magnitude);
    for (std::size_t k = 0; k < missing.size(); ++k)
      missing[k] += factor * bias.slope * want.gradient[k / 3][k % 3];
  }
  EXPECT_THAT(missing, testing::Each(testing::DoubleNear(0, options().tolerance)));
}

// Returns the command, if it takes steps and is left to the caller.
std::string take_a_turn(const Simulation &simulation, Model &model, oracle::Dice &dice)
{
  const std::string compute = dice.pick({"c0", "c0", "c1", "k"});
  const std::string fix = dice.pick({"a", "b", "d"});
  const int turn = dice.below(20);
  if (turn < 5) {
    if (model.computes.erase(compute) != 0) simulation.run("uncompute " + compute);
    const std::string definition =
        dice.pick({shell, "few gpucoord/distance A", "ion gpucoord group G r0 4",
                   "few gpucoord group G r0 3 cutoff 6 path tiles"});
    const bool possible = compute == "k"
                              ? model.computes.count("c0") != 0
                              : model.has_group || definition.find(" G ") == std::string::npos;
    if (turn == 0 || !possible) return "";
    if (compute == "k")
      simulation.run("compute k all gpucoord/combine 2 c_c0");
    else
      simulation.compute(compute, definition);
    model.computes[compute] = definition;
  } else if (turn < 10) {
    if (model.computes.count(compute) == 0) return "";
    model.fixes[fix] = {compute, dice.between(-0.2, 0.2)};
    simulation.run(
        fmt::format("fix {} all gpucoord linear c_{} {}", fix, compute, model.fixes[fix].slope));
  } else if (turn < 11) {
    if (model.fixes.erase(fix) != 0) simulation.run("unfix " + fix);
  } else if (turn < 14) {
    // The spare group takes the freed bit, or frees its own.
    if (model.has_group) simulation.run("group G delete");
    simulation.run(dice.pick({"group spare id 1:9", "group spare empty; group spare delete"}));
    model.has_group = turn != 11;
    if (model.has_group) simulation.run("group G type " + dice.pick({"1", "2", "1 3"}));
  } else {
    return dice.pick(
        {"run 2 post no", "run 2 pre no post no", "run 2 pre no post no", "minimize 0 0 2 4"});
  }
  return "";
}

TEST(Redefinition, RandomScriptsAreRightOrGetANamedError)
{
  oracle::Dice dice(12);
  const Simulation simulation;
  int biased_runs = 0;
  int errors = 0;
  for (int script = 0; script < 25; ++script) {
    simulation.run("clear;" + ideal + "; run 0 post no");
    Model model;
    for (int turn = 0; turn < 40; ++turn) {
      SCOPED_TRACE(fmt::format("script {}, turn {}", script, turn));
      const std::string run = take_a_turn(simulation, model, dice);
      if (run.empty()) continue;
      const std::string error = simulation.error_of(run);
      if (!error.empty()) {
        EXPECT_FALSE(model.all_works()) << error;
        EXPECT_THAT(error, testing::ContainsRegex("gpucoord.*(compute|group) .* does not exist"));
        ++errors;
        break;
      }
      ASSERT_TRUE(model.biases_work());
      expect_biases(simulation, model);
      biased_runs += model.fixes.empty() ? 0 : 1;
    }
  }
  EXPECT_GT(biased_runs, 50);
  EXPECT_GT(errors, 3);
}

} // namespace
} // namespace lammps_test
