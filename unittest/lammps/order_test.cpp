// The order parameters' computes: output, forces, and what happens when their inputs change.
#include "lammps/simulation.h"
#include "support/order_cases.h"

#include "atom.h"
#include "compute.h"
#include "modify.h"

#include <map>

namespace lammps_test {
namespace {

using oracle::bonds;
using oracle::ordered;
using oracle::q6;
using testing::HasSubstr;

// 108 atoms that only a bias acts on, melted a little by their flight.
std::string gas(const std::string &region = "block 0 3 0 3 0 3")
{
  Fluid fluid;
  fluid.region = region;
  fluid.cells = {3, 3, 3};
  fluid.pair = "pair_style lj/cut 4.5; pair_coeff * * 0 1";
  return fluid.script() + "; fix md all nve; run 30 post no; compute virial all pressure NULL fix;"
                          "thermo_style custom step c_virial[*]";
}

// Returns the last compute's ID.
std::string define(const Simulation &simulation, const std::string &script)
{
  const std::vector<std::string> lines = oracle::lines_of(script);
  for (const std::string &line : lines)
    simulation.run("compute " + line + " " + options().keywords);
  return oracle::split(lines.back())[0];
}

std::vector<double> per_atom(const Simulation &simulation, const std::string &id, int column)
{
  LAMMPS_NS::Compute &compute = *simulation->modify->get_compute_by_id(id);
  compute.compute_peratom();
  const std::vector<double> all = simulation.gather(compute.array_atom, compute.size_peratom_cols);
  std::vector<double> picked;
  for (std::size_t at = column - 1; at < all.size(); at += compute.size_peratom_cols)
    picked.push_back(all[at]);
  return picked;
}

oracle::Answer output_of(const Simulation &simulation, const std::string &id)
{
  oracle::Answer got;
  got.value = simulation->modify->get_compute_by_id(id)->compute_scalar();
  const std::vector<double> gradient[3] = {per_atom(simulation, id, 1), per_atom(simulation, id, 2),
                                           per_atom(simulation, id, 3)};
  for (std::size_t i = 0; i < gradient[0].size(); ++i)
    got.gradient.push_back({gradient[0][i], gradient[1][i], gradient[2][i]});
  got.counts = per_atom(simulation, id, 4);
  got.weights = per_atom(simulation, id, 5);
  return got;
}

// What a linear bias b of this slope has added, as the variable's gradient and virial.
oracle::Answer pull_of(const Simulation &simulation, double slope)
{
  oracle::Answer got;
  got.value = simulation.value("f_b[1]");
  const std::vector<double> f = simulation.gather(simulation->atom->f, 3);
  for (std::size_t at = 0; at < f.size(); at += 3)
    got.gradient.push_back({-f[at] / slope, -f[at + 1] / slope, -f[at + 2] / slope});
  constexpr double atmospheres = 68568.415; // In a kcal/mol per cubic angstrom, as LAMMPS has it.
  for (int k = 0; k < 6; ++k)
    got.virial[k] = -simulation.value(fmt::format("c_virial[{}]*vol", k + 1)) / atmospheres / slope;
  return got;
}

// Only the first rank asks the oracle.
void expect_oracle(const std::string &start, const std::string &script,
                   const std::string &more = "")
{
  const Simulation simulation;
  simulation.run(start);
  const std::string id = define(simulation, script);
  // Dynamics can't be biased by a count of sites.
  const std::string last = oracle::lines_of(script).back();
  const bool counts = testing::Value(last, HasSubstr("/cluster")) &&
                      !testing::Value(last, testing::ContainsRegex(" of |count weights"));
  simulation.run("fix b all gpucoord linear c_" + id + " 0.5;" + more + "; run " +
                 (counts ? "0" : "12") + " post no");
  const oracle::Answer pull = pull_of(simulation, 0.5);
  const oracle::Answer output = output_of(simulation, id);
  const oracle::System system = simulation.system();
  if (rank() != 0) return;
  const oracle::OrderAnswer want = oracle::evaluate_order(system, script);
  EXPECT_GT(want.magnitude, 0) << script << " has nothing to compare";
  const bool has_point = script.find("point") != std::string::npos; // It doesn't dilate.
  EXPECT_TRUE(agrees(pull, want, options().tolerance, !has_point)) << "in the bias on " << script;
  EXPECT_TRUE(agrees(output, want, options().tolerance, false)) << "in the output of " << script;
}

void expect_current(const Simulation &simulation, const std::string &formula,
                    const std::string &script)
{
  const oracle::OrderAnswer want = oracle::evaluate_order(simulation.system(), script);
  EXPECT_NEAR(simulation.value(formula), want.value, options().tolerance * want.magnitude);
}

TEST(Order, EachStyleGivesItsForcesVirialAndOutput)
{
  for (const std::string &script : oracle::single_styles) expect_oracle(gas(), script);
}

TEST(Order, ChainsDoInATiltedBox)
{
  for (const std::string &script : oracle::chains)
    expect_oracle(gas("prism 0 3 0 3 0 3 1 0 -1"), script);
}

TEST(Order, RegionsDo)
{
  for (const std::string &script : oracle::regions) expect_oracle(gas(), script);
}

TEST(Order, CentresOfMoleculesDo)
{
  expect_oracle(gas() + "; variable pair atom 1+floor(id/2); set group all mol v_pair",
                "q all gpucoord/steinhardt center group1 per molecule whole flags r0 4 cutoff 5.5;"
                "l all gpucoord/local average c_q r0 4 cutoff 5.5; c all gpucoord/cluster cutoff "
                "3.6 of c_l");
}

TEST(Order, ExpressionsDo)
{
  for (const std::string &script : oracle::expressions)
    expect_oracle(gas("prism 0 3 0 3 0 3 1 0 -1"), script);
  for (const std::string &script : oracle::expressions_of_axes)
    expect_oracle(gas() + "; variable three atom 1+floor((id-1)/3); set group all mol v_three",
                  script);
}

TEST(Order, EntropiesAndStructureFactorsDo)
{
  for (const std::string &script : oracle::structures)
    expect_oracle(gas("prism 0 3 0 3 0 3 1 0 -1"), script);
}

const std::string nucleus = q6 + "l all gpucoord/local average c_q apply both" + ordered + bonds +
                            "; c all gpucoord/cluster cutoff 3.6 of c_l";

TEST(Order, TheyFollowAtomsBetweenRanksInAChangingBox)
{
  expect_oracle(gas(), nucleus,
                "unfix md; fix md all npt temp 900 900 200 aniso 3000 3000 2000; atom_modify sort "
                "10 2; run 150 post no");
}

TEST(Order, SomeRanksMayHaveNoSites)
{
  expect_oracle(gas("block -4 8 0 3 0 3"), nucleus);
  expect_oracle(gas("block -4 8 0 3 0 3"), oracle::regions[0]);
  expect_oracle(gas(), "s ion gpucoord/steinhardt group B" + bonds);
}

TEST(Order, AMinimiserGoesDownTheirSlope)
{
  const Simulation simulation;
  simulation.run(gas());
  define(simulation, "q all gpucoord/steinhardt switch cubic d0 3 cutoff 4.4");
  simulation.run("fix b all gpucoord harmonic c_q 1e4 0.4; run 0 post no");
  EXPECT_LT(simulation.value("f_b[1]"), 0.38);
  simulation.run("minimize 0 1e-6 50 200");
  EXPECT_NEAR(simulation.value("f_b[1]"), 0.4, 1e-5);
}

TEST(Order, SteinhardtAgreesWithOrientorder)
{
  Fluid fluid;
  fluid.after_atoms = "displace_atoms all random 0.4 0.4 0.4 7 units box";
  fluid.before_box = "atom_modify sort 0 0";
  std::map<int, std::vector<double>> theirs;
  { // LAMMPS 4Feb2025 gives a plugin to one instance at a time.
    const Simulation stock(MPI_COMM_WORLD, false);
    stock.run(fluid.script() + "; compute theirs all orientorder/atom nnn NULL cutoff 3.7 "
                               "degrees 12 1 2 3 4 5 6 7 8 9 10 11 12; run 0 post no");
    for (int l = 1; l <= 12; ++l) theirs[l] = per_atom(stock, "theirs", l);
  }
  const Simulation simulation(fluid);
  for (int l = 1; l <= 12; ++l)
    define(simulation,
           fmt::format("q{0} all gpucoord/steinhardt degree {0} switch step cutoff 3.7", l));
  simulation.run("run 0 post no");
  for (int l = 1; l <= 12; ++l)
    EXPECT_THAT(per_atom(simulation, "q" + std::to_string(l), 4),
                testing::Pointwise(testing::DoubleNear(options().tolerance), theirs[l]))
        << "degree " << l;
}

TEST(Order, AStepCountsNeighbours)
{
  const Simulation simulation{Fluid{}};
  const std::string definition = "A gpucoord group B switch step cutoff 4.3";
  simulation.compute("n", definition);
  simulation.run("run 0 post no");
  EXPECT_TRUE(simulation.output_agrees("n", definition));
}

TEST(Order, ACombinationAndARestraintTakeThem)
{
  const Simulation simulation;
  simulation.run(gas());
  define(simulation, q6 + "f all gpucoord/fccubic" + bonds);
  simulation.run("compute both all gpucoord/combine 2 c_q -1 c_f;"
                 "fix b all gpucoord harmonic c_both 100 3; run 5 post no");
  const oracle::System now = simulation.system();
  const double want = 2 * oracle::evaluate_order(now, q6).value -
                      oracle::evaluate_order(now, "f all gpucoord/fccubic" + bonds).value;
  EXPECT_NEAR(simulation.value("f_b[1]"), want, options().tolerance);
  EXPECT_NEAR(simulation.value("f_b[2]"), 100 * (want - 3), 100 * options().tolerance);
}

TEST(Order, GroupsAndOriginsMayChange)
{
  const std::string source = "q A gpucoord/steinhardt group B" + bonds + ";";
  const std::string local = "l all gpucoord/local average c_q sphere 5 6 12" + bonds;
  const Simulation simulation;
  simulation.run(gas() + "; variable x equal step/10");
  define(simulation, source + local + "origin point v_x 2 3");
  simulation.run("fix b all gpucoord linear c_l 0.5; run 5 post no; group B delete;"
                 "group other id 1:9; group B type 1 2; run 5 post no");
  expect_current(simulation, "f_b[1]", source + local + "origin point 4 2 3");

  simulation.run("variable odd atom (id+floor(step/4))%2; group B delete;"
                 "group B dynamic all var odd every 1; run 10 post no");
  expect_current(simulation, "f_b[1]", source + local + "origin point 5 2 3");
}

TEST(Order, ASourceThatIsGoneOrRedefinedIsNamed)
{
  const std::string local = "l all gpucoord/local average c_q" + bonds;
  const std::string q4 = "q all gpucoord/steinhardt degree 4" + bonds + ";";
  for (const char *run : {"run 1", "run 1 pre no"}) {
    const Simulation simulation;
    simulation.run(gas());
    define(simulation, q6 + local);
    simulation.run("fix b all gpucoord linear c_l 0.5; run 1 post no; uncompute q");
    EXPECT_THAT(simulation.error_of(run), HasSubstr("compute q does not exist"));
  }
  const Simulation simulation;
  simulation.run(gas());
  define(simulation, q6 + local);
  simulation.run("fix b all gpucoord linear c_l 0.5; run 1 post no; uncompute q");
  define(simulation, q4);
  EXPECT_THAT(simulation.error_of("variable now equal c_l; print ${now}"),
              HasSubstr("compute q has been redefined"));
  simulation.run("uncompute l");
  define(simulation, local);
  simulation.run("run 1 post no");
  expect_current(simulation, "f_b[1]", q4 + local);
}

TEST(Order, ErrorsNameTheCause)
{
  const std::string pdb = write_file("bad.pdb", "REMARK\nATOM 1 O WAT 1 1.0 2.0 3.0\n");
  const std::string q = "compute " + q6;
  const std::pair<std::string, std::string> cases[] = {
      {"compute s A gpucoord/steinhardt", "Compute gpucoord/steinhardt s: keyword 'r0'"},
      {"compute s A gpucoord/fccubic r0 3 group Z", "group 'Z' does not exist"},
      {"compute l all gpucoord/local dot c_x r0 3", "compute x does not exist"},
      {"compute l all gpucoord/local dot c_l r0 3", "compute l does not exist"},
      {"compute l all gpucoord/local dot c_thermo_pe r0 3", "not one of the gpucoord styles"},
      {q + "compute d all gpucoord/combine 1 c_q; compute c all gpucoord/cluster cutoff 3 of c_d",
       "compute d is a combination"},
      {"compute d A gpucoord/distance B; compute c all gpucoord/cluster cutoff 3 of c_d",
       "c_d: distances"},
      {"compute e A gpucoord/environment sigma 1 files 1 " + pdb, "bad.pdb, line 2"},
      {"compute s A gpucoord/steinhardt r0 3 origin 999 sphere 4 6 12; run 0", "no atom 999"},
      {"compute s A gpucoord r0 3 origin point v_x 0 0 sphere 4 6 12; run 0",
       "variable x does not exist"},
      {"compute n A gpucoord r0 3 group few; compute l all gpucoord/local average c_n r0 3;"
       "group few delete; run 0",
       "group 'few' does not exist"}};
  for (const auto &[commands, message] : cases)
    EXPECT_THAT(Simulation(Fluid{}).error_of(commands), HasSubstr(message)) << commands;
}

} // namespace
} // namespace lammps_test
