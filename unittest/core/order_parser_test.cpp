// What the order parameters' keywords make, and what they refuse.
#include "bias/temporary_folder.h"
#include "input/styles.h"
#include "support/oracle.h"

#include <gmock/gmock.h>

#include <fstream>

namespace gpucoord {
namespace {

using testing::HasSubstr;
using Parser = decltype(&parse_local);

// The computes that a definition can name. As in LAMMPS, their groups have bits already.
Graph source(const std::string &id)
{
  const std::map<std::string, std::pair<Parser, const char *>> sources = {
      {"q6", {parse_steinhardt, "r0 3"}},
      {"q4", {parse_steinhardt, "r0 3 degree 4"}},
      {"global", {parse_steinhardt, "r0 3 global yes"}},
      {"apart", {parse_steinhardt, "r0 3 exclude molecule"}},
      {"n", {parse_coordination, "r0 3"}},
      {"tail", {parse_steinhardt, "r0 3 filter c_n morethan 4 6 12"}},
      {"further",
       {parse_coordination, "r0 3 origin 1 sphere 4 6 12 nmax 5 filter c_n lessthan 4 6 12"}},
      {"ball", {parse_steinhardt, "r0 3 origin 1 sphere 4 6 12"}},
      {"solid", {parse_steinhardt, "r0 3 filter c_n morethan { switch cubic d0 3 cutoff 4 }"}},
      {"whole", {parse_coordination, "switch step cutoff 3"}},
      {"open", {parse_coordination, "r0 3 pbc no"}}};
  const auto &[parser, words] = sources.at(id);
  Graph graph = parser("A", Arguments(oracle::split(words)), source).graph;
  for (SiteList *side : graph.sides())
    for (SitePart &part : *side) part.bit = 2;
  return graph;
}

// The text starts with the group.
Colvar parse(Parser parser, const std::string &text)
{
  const std::vector<std::string> words = oracle::split(text);
  return parser(words[0], Arguments({words.begin() + 1, words.end()}), source);
}

void expect_errors(Parser parser, const std::vector<std::pair<std::string, std::string>> &cases)
{
  for (const auto &entry : cases)
    EXPECT_THAT([&] { parse(parser, entry.first); },
                testing::ThrowsMessage<Failure>(HasSubstr(entry.second)))
        << entry.first;
}

TEST(OrderParser, HasTheManualsDefaults)
{
  const Colvar q = parse(parse_steinhardt, "A r0 3");
  EXPECT_TRUE(q.reduction.is("mean"));
  EXPECT_EQ(q.traits().vector_width, 13);
  EXPECT_TRUE(parse(parse_cluster, "A cutoff 3").reduction.is("sum"));
  EXPECT_DOUBLE_EQ(parse(parse_environment, "A lattice sc 3 sigma 0.25").cutoff(), 4);
  EXPECT_TRUE(parse(parse_coordination, "A r0 3").is_plain());
}

TEST(OrderParser, AFilterSharesWhatItsComputeHasMade)
{
  // The sites, their q6, and the filter.
  EXPECT_EQ(parse(parse_steinhardt, "A r0 3 filter c_q6 morethan 1 6 12").graph.size(), 3);
}

TEST(OrderParser, NamesBadSitesAndWeights)
{
  expect_errors(parse_steinhardt,
                {{"A", "'r0' is required"},
                 {"A r0 3 degree 13", "degree must be an integer from 1 to 12"},
                 {"A r0 3 global yes reduce sum", "no reduction but the mean"},
                 {"A r0 3 pbc no", "can't have 'pbc no'"},
                 {"A r0 3 pairs file", "unknown keyword 'pairs'"},
                 {"A switch step", "switch step needs 'cutoff'"},
                 {"A switch step cutoff 3 d0 1", "takes no other length"},
                 {"A r0 3 sites c_n", "the group must be all"},
                 {"all r0 3 sites c_n ids1 4", "'ids1' belongs there"},
                 {"all r0 3 sites c_n center group1 per molecule", "of group1 belongs there"},
                 {"all r0 3 sites c_global", "no value for each site"},
                 {"A r0 3 neighbors c_n group B", "can't be combined with 'group'"},
                 {"A r0 3 neighbors c_apart", "'exclude molecule', or neither"},
                 {"A r0 3 neighbors c_open", "c_open: listed pairs and sums without"},
                 {"B r0 3 filter c_n morethan 1 6 12", "c_n must have the same sites"},
                 {"A r0 3 filter n morethan 1 6 12", "must be c_ID"},
                 {"A r0 3 filter c_n mean", "filter must be one of lessthan, morethan, between"},
                 {"A r0 3 filter c_n between 2 1 1", "filter needs LOWER < UPPER"},
                 {"A r0 3 sphere 4 6 12", "need 'origin'"},
                 {"A r0 3 origin 1", "'origin' needs 'slab' or 'sphere'"},
                 {"A r0 3 origin 1 slab r 0 1 1", "axis must be one of x, y, z"},
                 {"A r0 3 origin 1 slab z 0 1 1 z 0 1 1", "axis z is repeated"},
                 {"A r0 3 apply both", "'apply' needs"}});
  expect_errors(parse_coordination, {{"A r0 3 outside yes", "'outside' needs"},
                                     {"A r0 3 pairs f neighbors c_n", "'pairs' can't be"}});
}

TEST(OrderParser, NamesWhatEachStyleLacks)
{
  expect_errors(parse_local, {{"all c_q6 r0 3", "must be one of average, dot"},
                              {"all dot c_n r0 3", "needs Steinhardt's vectors"},
                              {"all dot c_q6 r0 3 global yes", "needs Steinhardt's vectors"},
                              {"all dot c_q6 r0 3 group B", "give 'neighbors c_ID'"},
                              {"all dot c_q6 r0 3 sites c_n", "'sites' can't be given"},
                              {"all average c_q6 neighbors c_q4 r0 3", "the same degree"}});
  expect_errors(parse_fccubic, {{"A r0 3 alpha -1", "alpha must lie between"},
                                {"A r0 3 angles 1 2", "missing value for angles"}});
  expect_errors(parse_cluster, {{"A", "'cutoff' is required"},
                                {"A cutoff 3 r0 3", "unknown keyword 'r0'"},
                                {"A cutoff 3 rank 0", "rank must be an integer from 1 to 100"},
                                {"A cutoff 3 filter c_n morethan 4 6 12", "must reach zero"},
                                {"A cutoff 3 filter c_n lessthan { r0 4 }", "must reach zero"},
                                {"A cutoff 3 group B", "takes no 'group'"},
                                {"all cutoff 3 of c_n count sites", "can't be combined"},
                                {"all cutoff 3 sites c_n count weights", "not from 'sites'"}});
}

TEST(OrderParser, NamesWhatAnExpressionLacks)
{
  expect_errors(parse_pair, {{"A", "missing value for the expression"},
                             {"A 1/r", "'cutoff' is required"},
                             {"A 1/x cutoff 3", "the expression '1/x' can't be used"},
                             {"A w/r cutoff 3 with w c_n", "the expression 'w/r' can't be used"},
                             {"A 1/r cutoff 3 r0 2", "unknown keyword 'r0'"},
                             {"A pi cutoff 3 with p c_n", "'pi' would have two meanings"},
                             {"A wi cutoff 3 with w c_n w c_q6", "'wi' would have two meanings"},
                             {"A wi cutoff 3 with 2w c_n", "not start with a digit"},
                             {"A wi cutoff 3 with w n", "must be c_ID"},
                             {"A wi cutoff 3 with w c_global", "no value for each site"},
                             {"A cosij cutoff 3", "needs 'axis'"},
                             {"A cosij cutoff 3 axis 1 2", "centres 'per molecule'"},
                             {"A cosij cutoff 3 axis 2 2", "two different atoms"},
                             {"A dx cutoff 3 pairs file", "may read only r"},
                             {"A dx cutoff 3 pbc no", "can't have 'pbc no'"}});
  std::string nine = "all a with";
  for (char name = 'a'; name < 'a' + 9; ++name) nine += std::string{' ', name} + " c_n";
  expect_errors(parse_map, {{"all w", "'with' is required"},
                            {"all r with w c_n", "the expression 'r' can't be used"},
                            {"all w with w c_n group B", "takes no 'group'"},
                            {nine, "at most 8 computes"}});
}

TEST(OrderParser, AnExpressionOfTheDistanceAloneIsAPlainSum)
{
  EXPECT_TRUE(parse(parse_pair, "A 1/(1+(r/3)^6) cutoff 6").is_plain());
  EXPECT_FALSE(parse(parse_pair, "A dx/r cutoff 6").is_plain());
}

// A bias on such a variable is refused, since it would exert no force.
TEST(OrderParser, KnowsAnExpressionThatChangesOnlyInSteps)
{
  for (const std::string text : {"1", "step(2-r)", "floor(dx)*2", "select(dz,1,2)",
                                 "step(wi) with w c_n", "wi*wj with w c_whole"})
    EXPECT_FALSE(parse(parse_pair, "A " + text + " cutoff 3").has_slope()) << text;
  for (const std::string text : {"r", "step(2-r)*dx", "select(dz,1,r)", "select(dz,r,1)",
                                 "wj with w c_n", "wi*r with w c_whole", "1 neighbors c_tail"})
    EXPECT_TRUE(parse(parse_pair, "A " + text + " cutoff 3").has_slope()) << text;
  EXPECT_FALSE(parse(parse_map, "all step(u)*w with u c_n w c_whole").has_slope());
  EXPECT_TRUE(parse(parse_map, "all u*step(w) with u c_n w c_whole").has_slope());
}

TEST(OrderParser, NamesBadReferences)
{
  const TemporaryFolder folder;
  const auto files = [&](const std::string &name, const std::string &second_place) {
    const std::string path = folder.path() / name;
    std::ofstream(path) << "ATOM      1  O   WAT     1       1.000   0.000   0.000\n"
                        << "ATOM      2  H   WAT     1    " << second_place << "\n";
    return "A sigma 1 files 1 " + path;
  };
  const std::string good = files("good", "   0.000   1.000   0.000");
  expect_errors(parse_environment,
                {{"A sigma 1", "either 'lattice' or 'files'"},
                 {"A lattice fcc 4", "'sigma' is required"},
                 {"A lattice ice 4 sigma 1", "the lattice must be one of"},
                 {"A lattice hcp 4 sigma 1", "second lattice constant must be a number"},
                 {"A lattice sc 4 sigma 1 r0 0.3 cutoff 0.5", "leaves out a reference neighbour"},
                 {"A sigma 1 files 1 /no/such/file", "can't read PDB file /no/such/file"},
                 {files("bad", "   0.000   one     0.000"), "line 2"},
                 {files("centred", "   0.000   0.000   0.000"), "atom 2 is at the origin"},
                 {good + " lattice sc 1", "can't be combined with 'files'"},
                 {good + " names 1 O A", "'H', which 'names' gives no group"},
                 {good + " names 3 O A H B C B", "no atom in the files has the name 'C'"},
                 {good + " names 2 O A O B", "the name 'O' is repeated"},
                 {good + " names 2 O A H B group B", "can't be combined with 'group'"}});
}

TEST(OrderParser, AClustersWeightsMustReachZeroWhereverTheyComeFrom)
{
  expect_errors(
      parse_cluster,
      {{"all cutoff 3 of c_tail", "filter must reach zero"},
       {"all cutoff 3 sites c_tail", "filter must reach zero"},
       {"all cutoff 3 of c_further", "filter must reach zero"},
       {"all cutoff 3 of c_solid filter c_n morethan 4 6 12", "filter must reach zero"},
       {"A cutoff 3 filter c_n between 4 6 0.5", "filter must reach zero"},
       {"all cutoff 3 of c_ball", "sphere must reach zero"},
       {"A cutoff 3 origin 1 sphere 4 6 12", "sphere must reach zero"},
       {"A cutoff 3 origin 1 sphere 4 6 12 nmax 5 outside yes", "sphere must reach zero"}});
  for (const char *text : {"all cutoff 3 of c_q6", "all cutoff 3 of c_solid",
                           "all cutoff 3 of c_solid origin 1 sphere 4 6 12",
                           "all cutoff 3 of c_tail filter c_n between 4 6 0.5 triangular",
                           "all cutoff 3 of c_ball origin 2 slab z -2 2 0.2",
                           "A cutoff 3 origin 1 sphere { switch cubic d0 4 cutoff 5 } outside yes"})
    EXPECT_NO_THROW(parse(parse_cluster, text)) << text;
}

} // namespace
} // namespace gpucoord
