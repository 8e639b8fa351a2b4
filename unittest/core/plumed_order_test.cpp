#include "core/failure.h"
#include "ops/environment.h"
#include "plumed/translate/takeover.h"

#include <gmock/gmock.h>

#include <filesystem>
#include <fstream>
#include <random>
#include <sstream>

#include <unistd.h>

namespace gpucoord {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

// A PLUMED in nanometres whose every switching function is exp(-r), in a program in angstroms.
class ModularPlumed final : public PlumedOracle {
public:
  bool is_2_10 = false;
  bool has_modules = true;

  bool is_2_10_or_later() override { return is_2_10; }
  bool has_action(const std::string & /*name*/) override { return has_modules; }
  bool whole_keeps_list_order() override { return true; }
  double length_unit() override { return 10; }
  double pdb_length_unit() override { return 1; }
  std::array<double, 2> physical_units() override { return {1, 0.1}; }
  std::vector<double> charges() override { return std::vector<double>(100, 1); }
  double number(const std::string &text) override { return std::strtod(text.c_str(), nullptr); }

  std::vector<double> group(const Words & /*definitions*/, const std::string &keywords) override
  {
    throw Failure("PLUMED can't read" + keywords);
  }

  std::vector<double> switch_values(const std::string & /*keywords*/,
                                    const std::vector<double> &distances) override
  {
    std::vector<double> values = distances;
    for (double &value : values) value = std::exp(-value);
    return values;
  }
};

class PlumedOrder : public testing::Test {
protected:
  void SetUp() override { std::filesystem::create_directory(folder_); }
  void TearDown() override { std::filesystem::remove_all(folder_); }

  [[nodiscard]] std::string write(const std::string &name, const std::string &text) const
  {
    std::ofstream(folder_ / name) << text;
    return folder_ / name;
  }

  // Atom k lies at x = k.
  [[nodiscard]] std::string pdb(const std::string &names) const
  {
    std::ostringstream text;
    for (std::size_t k = 1; k <= names.size(); ++k)
      text << "ATOM      " << k << "  " << names[k - 1] << "   X   X   1       " << k
           << ".000   0.000   0.000\n";
    return write(names + ".pdb", text.str());
  }

  // A tilde stands for the switching function.
  PlumedTakeover take(const std::string &text, Takeover wish = Takeover::automatic)
  {
    std::string whole;
    for (const char letter : text)
      whole += letter == '~' ? "SWITCH={EXP R_0=1}" : std::string(1, letter);
    return take_over(read_plumed_input(write("plumed.dat", whole), ""), wish, plumed, {100, 0});
  }

  Graph graph_of(const std::string &text)
  {
    return take(text, Takeover::all).variables.at(0).terms.at(0).graph;
  }

  ModularPlumed plumed;

private:
  std::filesystem::path folder_ = testing::TempDir() + "plumed-order-" + std::to_string(getpid());
};

Words labels_left(const PlumedTakeover &takeover)
{
  Words labels;
  for (const PlumedAction &action : takeover.rewriting.input.actions)
    if (is_candidate(action)) labels.push_back(action.label);
  return labels;
}

TEST_F(PlumedOrder, DropsTheActionsThatOnlyFeedOurs)
{
  const PlumedTakeover takeover =
      take("q: Q6 SPECIES=1-50 ~\nl: LOCAL_Q6 SPECIES=q ~\nf: MFILTER_MORE DATA=l ~\n"
           "m: CONTACT_MATRIX ATOMS=f ~\nd: DFSCLUSTERING MATRIX=m\nn: CLUSTER_NATOMS CLUSTERS=d\n"
           "PRINT ARG=n\n");
  const PlumedInput &input = takeover.rewriting.input;
  ASSERT_EQ(input.actions.size(), 2U);
  EXPECT_EQ(input.actions[0].title(), "EXTRACV n");
  EXPECT_EQ(input.needs_atoms, "");
  EXPECT_THAT(takeover.log, Contains(HasSubstr("a bias on it gives no force")));
}

TEST_F(PlumedOrder, LeavesAllThatAnActionLeftIsMadeFrom)
{
  const PlumedTakeover takeover =
      take("q: Q6 SPECIES=1-50 ~ MEAN\na: LOCAL_AVERAGE SPECIES=q ~\nl: LOCAL_Q6 SPECIES=q ~ MEAN\n"
           "f: MFILTER_LESS DATA=a ~\nDUMPMULTICOLVAR DATA=f FILE=f.xyz.gz\n");
  EXPECT_THAT(labels_left(takeover), ElementsAre("q", "a", "f"));
  ASSERT_EQ(takeover.variables.size(), 1U);
  EXPECT_EQ(takeover.variables[0].name, "l.mean");
  EXPECT_THAT(takeover.log, Contains(HasSubstr("(q) stays with PLUMED: LOCAL_AVERAGE a uses q")));
}

TEST_F(PlumedOrder, SaysWhyItLeavesAnAction)
{
  const std::string start = "q: Q6 SPECIES=1-50 ~\nf: MFILTER_MORE DATA=q ~\n"
                            "a: LOCAL_AVERAGE SPECIES=q ~\nm: CONTACT_MATRIX ATOMS=q ~\n"
                            "d: DFSCLUSTERING MATRIX=m\n";
  const std::pair<const char *, const char *> cases[] = {
      {"x: Q4 SPECIES=1-9 ~ NOPBC MEAN", "we don't take 'NOPBC'"},
      {"x: Q4 SPECIES=1-9,7 ~ MEAN", "a list has atom 7 twice"},
      {"x: Q4 SPECIES=1-9 ~ TOL=0.1 MEAN", "we don't take 'TOL'"},
      {"x: Q4 SPECIESA=1-9 ~ MEAN", "only with SPECIESB"},
      {"v: COM ATOMS=1,2\nx: Q4 SPECIES=v,v ~ MEAN", "the same virtual atom twice"},
      {"c: COORDINATIONNUMBER SPECIES=1-9 ~ NOPBC\nx: MFILTER_LESS DATA=c ~", "which has NOPBC"},
      {"c: COORDINATIONNUMBER SPECIES=1-9,2 ~\nx: MFILTER_LESS DATA=c ~", "atom 2 twice"},
      {"c: Q6 SPECIES=1-9 ~ NOPBC\nx: LOCAL_Q6 SPECIES=c ~ MEAN", "Q6 c, which stays with PLUMED"},
      {"x: LOCAL_Q6 SPECIES=q,a ~ MEAN", "only with one label in SPECIES"},
      {"x: LOCAL_Q6 SPECIES=1-9 ~ MEAN", "must be given by labels"},
      {"x: LOCAL_Q4 SPECIES=q ~ MEAN", "only directly of Q4"},
      {"x: LOCAL_Q6 SPECIES=a ~ MEAN", "only directly of Q6"},
      {"x: LOCAL_AVERAGE SPECIES=f ~ MEAN", "isn't divided by those weights"},
      {"x: MFILTER_LESS DATA=q ~ MOMENTS=2", "moment-2 counts a zero"},
      {"x: COORDINATIONNUMBER SPECIES=f ~ LOWEST", "lowest counts a zero"},
      {"x: COORDINATIONNUMBER SPECIES=f ~ MAX={BETA=1}", "no MIN or MAX"},
      {"x: COORDINATIONNUMBER SPECIES=m ~ MEAN", "CONTACT_MATRIX m as its input"},
      {"x: AROUND DATA=q ATOM=1,2 XUPPER=1 SIGMA=1 MEAN", "ATOM must be one atom"},
      {"x: AROUND DATA=q ATOM=1 XUPPER=-1 SIGMA=1 MEAN", "XLOWER must be below XUPPER"},
      {"x: AROUND DATA=q ATOM=1 SIGMA=1 MEAN", "no bound"},
      {"x: AROUND DATA=other ATOM=1 SIGMA=1 MEAN", "the values of 'other'"},
      {"x: CLUSTER_NATOMS CLUSTERS=m", "CONTACT_MATRIX m as its input"},
      {"x: CLUSTER_NATOMS CLUSTERS=d CLUSTER=51", "CLUSTER from 1 to 50"},
      {"x: CLUSTER_PROPERTIES CLUSTERS=d MOMENTS=2", "moment-2 counts a zero"},
      {"c: CLUSTER_PROPERTIES CLUSTERS=d SUM\nx: Q4 SPECIES=c ~ MEAN", "only as reductions"},
      {"FIT_TO_TEMPLATE\nx: FCCUBIC SPECIES=1-9 ~ MEAN", "FIT_TO_TEMPLATE chooses that, but"},
      {"RESET_CELL\nx: LOCAL_Q6 SPECIES=q ~ MEAN", "RESET_CELL may turn the atoms"},
      {"x: ENVIRONMENTSIMILARITY SPECIES=1-9 MEAN", "fcc takes one lattice constant"},
      {"x: ENVIRONMENTSIMILARITY SPECIES=1-9 CRYSTAL_STRUCTURE=CUSTOM", "only with REFERENCE or"}};
  for (const auto &[text, reason] : cases)
    EXPECT_THAT(take(start + text).log,
                Contains(AllOf(HasSubstr("(x) stays with PLUMED"), HasSubstr(reason))))
        << text;
}

TEST_F(PlumedOrder, LeavesToANewerKernelWhatItDefinesOtherwise)
{
  plumed.is_2_10 = true;
  for (const char *text : {"x: FCCUBIC SPECIES=1-9 ~ PHI=1 MEAN",
                           "c: FCCUBIC SPECIES=1-9 ~\nx: LOCAL_AVERAGE SPECIES=c ~ MEAN",
                           "c: COORDINATIONNUMBER SPECIES=1-9 ~\nx: MFILTER_MORE DATA=c ~ HIGHEST",
                           "c: DENSITY SPECIES=1-9\nx: AROUND DATA=c ATOM=10 XUPPER=1 SIGMA=1",
                           "c: Q6 SPECIES=1-9 ~\nx: LOCAL_Q6 SPECIESA=c SPECIESB=c ~ MEAN"}) {
    SCOPED_TRACE(text);
    plumed.has_modules = true;
    EXPECT_THAT(take(text).log,
                Contains(HasSubstr("(x) stays with PLUMED: we compute it only as PLUMED 2.9")));
    plumed.has_modules = false;
    EXPECT_THAT([&] { take(text); }, ThrowsMessage<Failure>(HasSubstr("or to any 2.9")));
  }
}

TEST_F(PlumedOrder, StopsIfNeitherCanComputeAnAction)
{
  plumed.has_modules = false;
  const std::string bad = write("bad.pdb", "REMARK\nATOM 1 O 0 0 1\n");
  EXPECT_THAT(
      [&] {
        take("x: ENVIRONMENTSIMILARITY SPECIES=1-9 CRYSTAL_STRUCTURE=CUSTOM REFERENCE=" + bad);
      },
      ThrowsMessage<Failure>(
          AllOf(HasSubstr("built without ENVIRONMENTSIMILARITY"), HasSubstr("bad.pdb, line 2"))));
}

TEST_F(PlumedOrder, NeedsOnlyNeighbourSumsForTakeoverAll)
{
  const std::string slab = "x: AROUND DATA=c ATOM=10 XUPPER=1 SIGMA=1 MEAN TOL=0.1\n";
  EXPECT_THAT(labels_left(take("c: DISTANCES ATOMS1=1,2\n" + slab, Takeover::all)),
              ElementsAre("x"));
  EXPECT_THAT([&] { take("c: Q6 SPECIES=1-9 ~\n" + slab, Takeover::all); },
              ThrowsMessage<Failure>(AllOf(HasSubstr("Q6 (c) stays"), HasSubstr("'TOL'"))));
}

TEST_F(PlumedOrder, CutsEnvironmentsAndLinksWherePlumedDoes)
{
  const std::string start = "x: ENVIRONMENTSIMILARITY SPECIES=1-9 SIGMA=0.05 MEAN ";
  EXPECT_DOUBLE_EQ(graph_of(start + "LATTICE_CONSTANTS=0.4").traits().cutoff, std::sqrt(8.0) + 1.5);
  EXPECT_DOUBLE_EQ(
      graph_of(start + "CRYSTAL_STRUCTURE=HCP LATTICE_CONSTANTS=0.3,0.9").traits().cutoff, 4.5);
  EXPECT_DOUBLE_EQ(
      graph_of(start + "CRYSTAL_STRUCTURE=CUSTOM CUTOFF=4 REFERENCE=" + pdb("OOO")).traits().cutoff,
      5);
  const Graph cluster = graph_of("m: CONTACT_MATRIX ATOMS=1-9 ~\nd: DFSCLUSTERING MATRIX=m\n"
                                 "n: CLUSTER_NATOMS CLUSTERS=d\n");
  EXPECT_NEAR(cluster.traits().cutoff, 10 * 52 * std::log(2.0), 1e-8);
}

TEST_F(PlumedOrder, SortsNeighboursByTheirNames)
{
  const std::string start = "x: ENVIRONMENTSIMILARITY SPECIESA=1,2 SPECIESB=2-5 MEAN "
                            "CRYSTAL_STRUCTURE=CUSTOM REFERENCE=" +
                            pdb("HOCH") + " ATOM_NAMES_FILE=";
  const Graph graph = graph_of(start + pdb("OHOOHN"));
  std::vector<std::vector<std::int64_t>> ids;
  std::vector<double> points;
  const std::vector<int> &inputs = graph.inputs(graph.last());
  for (int kind = 0; kind + 1 < count_of(inputs); ++kind) {
    ids.emplace_back();
    for_each_id(graph.sites_of(inputs[kind + 1]).list.at(0).ids,
                [&](std::int64_t id) { ids.back().push_back(id); });
    points.push_back(graph.as<EnvironmentSimilarity>(graph.last())->shell_of(kind).table.at(0));
  }
  EXPECT_THAT(ids, ElementsAre(ElementsAre(2, 4), ElementsAre(3)));
  EXPECT_THAT(points, ElementsAre(2, 1));
  EXPECT_THAT(take(start + pdb("OH")).log,
              ElementsAre(HasSubstr("names 2 atoms, but the action lists 6")));
}

// Whatever words go missing, no action is left without an input that it had.
TEST_F(PlumedOrder, KeepsTheInputsOfWhatItLeaves)
{
  const Words words = split_words(
      "q: Q6 SPECIES=1-50 ~ VMEAN \n l: LOCAL_Q6 SPECIES=q ~ MEAN \n a: LOCAL_AVERAGE SPECIES=q ~ "
      "\n s: AROUND DATA=a ATOM=60 ZUPPER=1 SIGMA=1 SUM \n f: MFILTER_MORE DATA=l ~ \n "
      "c: COORDINATIONNUMBER SPECIESA=f SPECIESB=s ~ \n m: CONTACT_MATRIX ATOMS=c ~ \n "
      "d: DFSCLUSTERING MATRIX=m \n p: CLUSTER_PROPERTIES CLUSTERS=d SUM \n");
  std::mt19937 random(15);
  int partly_taken = 0;
  for (int trial = 0; trial < 300; ++trial) {
    std::string text;
    for (const std::string &word : words)
      if (word == "\n" || word.back() == ':' || random() % 25 != 0) text += word + " ";
    SCOPED_TRACE(text);
    const PlumedTakeover takeover = take(text);
    std::set<std::string> labels;
    for (const PlumedAction &action : takeover.rewriting.input.actions) {
      if (action.is({"EXTRACV", "CONSTANT", "LOCALENSEMBLE"})) continue;
      for (const std::string &word : action.words) {
        if (value_of(word).size() != 1 || std::isalpha(value_of(word)[0]) == 0) continue;
        ASSERT_THAT(labels, Contains(value_of(word)));
      }
      labels.insert(action.label);
    }
    partly_taken += !labels_left(takeover).empty() && !takeover.variables.empty() ? 1 : 0;
  }
  EXPECT_GT(partly_taken, 30);
}

} // namespace
} // namespace gpucoord
