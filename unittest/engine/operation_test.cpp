// The graph is open: operations that no parser names run on every backend, and join the others.
#include "engine/harness.h"
#include "graph/reductions.h"
#include "ops/coordination.h"
#include "ops/exported.h"
#include "ops/off_centre.h"
#include "support/order_cases.h"

#include <numeric>

namespace engine_test {
namespace {

using namespace gpucoord;

class Operations : public EngineTest {
protected:
  Dice dice{23};
  System system = random_system(dice, 70, 70, 70, 10.5, engine_test::Shape::tilted);
};
FOR_ALL_TARGETS(Operations);

// The manual shows ops/off_centre.h as its example, and nothing in the package names it.
TEST_P(Operations, OneAddedFileGivesAVariableWithItsForcesAndVirial)
{
  Colvar colvar =
      parse(GetParam(), "all gpucoord switch gaussian r0 2 cutoff 4 stretch no", system);
  Graph graph;
  const int sites = graph.add_sites(colvar.sites());
  graph.add(OffCentre{colvar.graph.as<Coordination>(colvar.graph.last())->function}, {sites});
  colvar.graph = graph;
  colvar.reduction = reduction_named("mean");

  std::string script;
  for (const std::string factor : {"1", "dx", "dy", "dz"})
    script += factor + " all gpucoord/pair " + factor + "*exp(-r^2/8) cutoff 4;";
  script += "o all gpucoord/map sqrt(a^2+b^2+c^2)/n with a c_dx b c_dy c c_dz n c_1 reduce mean";
  Driver driver(GetParam(), {colvar});
  EXPECT_TRUE(agrees(driver.evaluate(system, {{1}}, {true, true}),
                     oracle::evaluate_order(system, script), oracle::double_tolerance, true));
}

// The host forms the variance from the exported values, and hands back its derivatives.
TEST_P(Operations, AnExportTakesTheHostsAdjoints)
{
  for (std::size_t atom = 0; atom < system.atoms.size(); ++atom)
    system.atoms[atom].id = static_cast<std::int64_t>(1 + atom * 9 % 70);
  const std::string script = "q all gpucoord/steinhardt ids1 1-70" + oracle::bonds + "reduce ";
  const auto host = std::make_shared<HostArray>();
  Colvar colvar = parse_script(GetParam(), script + "sum", system);
  colvar.graph.add(Export{host}, {colvar.graph.last()});
  Driver driver(GetParam(), {colvar});
  double variance = 0;
  driver.before_backward = [&] {
    const auto count = static_cast<double>(host->size());
    double mean = 0;
    for (std::size_t site = 0; site < host->size(); ++site) mean += host->value(site) / count;
    host->adjoint.resize(host->size());
    for (std::size_t site = 0; site < host->size(); ++site) {
      variance += oracle::square(host->value(site) - mean) / count;
      host->adjoint[site] = 2 * (host->value(site) - mean) / count;
    }
  };
  Answer got = driver.evaluate(system, {{1}}, {true, true});
  got.value = variance;
  const oracle::OrderAnswer want = oracle::evaluate_order(system, script + "moment 2");
  const double tolerance =
      driver->plan(0).mixed ? oracle::mixed_tolerance : oracle::double_tolerance;
  EXPECT_TRUE(agrees(got, want, tolerance, true));
  ASSERT_EQ(host->size(), system.atoms.size());
  for (std::size_t atom = 0; atom < host->size(); ++atom)
    EXPECT_NEAR(host->value(system.atoms[atom].id - 1), want.values[atom], tolerance);
}

} // namespace
} // namespace engine_test
