#include "core/failure.h"
#include "plumed/read/limits.h"
#include "plumed/translate/takeover.h"

#include <gmock/gmock.h>

#include <filesystem>
#include <fstream>
#include <random>

#include <unistd.h>

namespace gpucoord {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

// A PLUMED whose every switching function is 1 / (1 + r^6), and that knows no selection.
class SimplePlumed final : public PlumedOracle {
public:
  explicit SimplePlumed(bool is_2_10) : is_2_10_(is_2_10) {}

  bool is_2_10_or_later() override { return is_2_10_; }
  bool has_action(const std::string & /*name*/) override { return true; }
  bool whole_keeps_list_order() override { return !is_2_10_; }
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
    for (double &value : values) value = 1 / (1 + std::pow(value, 6));
    return values;
  }

private:
  bool is_2_10_;
};

std::string text_of(const PlumedText &input)
{
  std::string text;
  for (const PlumedAction &action : input.actions) text += action.text;
  return text;
}

class PlumedReading : public testing::Test {
protected:
  void SetUp() override { std::filesystem::create_directory(folder_); }
  void TearDown() override { std::filesystem::remove_all(folder_); }

  [[nodiscard]] std::string write(const std::string &name, const std::string &text) const
  {
    std::ofstream(folder_ / name) << text;
    return folder_ / name;
  }

  [[nodiscard]] PlumedInput read(const std::string &text) const
  {
    return read_plumed_input(write("plumed.dat", text), ".1");
  }

  [[nodiscard]] PlumedTakeover take(const std::string &text, bool is_2_10 = false) const
  {
    SimplePlumed plumed(is_2_10);
    return take_over(read(text), Takeover::automatic, plumed, {100, 1});
  }

private:
  std::filesystem::path folder_ = testing::TempDir() + "plumed-read-" + std::to_string(getpid());
};

TEST_F(PlumedReading, FollowsLabelsContinuationsCommentsAndIncludes)
{
  const std::string other = write("other one.dat", "EXTRACV LABEL=x NAME=shared\n");
  EXPECT_NE(write("other one.1.dat", "EXTRACV ...\nLABEL=x NAME=own"), other);
  const PlumedInput input =
      read("UNITS LENGTH=A # of LAMMPS\r\nRESTART NO\n# v: VOLUME\nINCLUDE FILE={" + other +
           "}\ncn: ...\n  EXTRACV\n  NAME={cn}\n...\nMETAD ...\n ARG=cn WALKERS_MPI\n... "
           "METAD\nENDPLUMED\nENERGY {\n");
  EXPECT_THAT(input.extra_cvs, ElementsAre("cn", "own"));
  EXPECT_EQ(input.actions.front().line_without({}), "UNITS LENGTH=A ");
  EXPECT_EQ(input.restart, false);
  EXPECT_EQ(input.needs_atoms, "");
  EXPECT_TRUE(input.has_walkers);
  EXPECT_FALSE(input.has_energy);
  EXPECT_EQ(read(text_of(input)).meaning, input.meaning);
}

TEST_F(PlumedReading, KeepsWhatIsInBracesAsOneWord)
{
  const PlumedAction action =
      read("c: coordination ...\n switch={RATIONAL # why\n R_0={1 }} AT=@replicas:{1,2}\n...")
          .actions.at(0);
  EXPECT_EQ(action.title(), "COORDINATION c");
  EXPECT_THAT(action.words,
              ElementsAre("coordination", "switch=RATIONAL  R_0={1 }", "AT=@replicas:1,2"));
}

TEST_F(PlumedReading, NamesTheFilesOfAPartitionAsPlumedDoes)
{
  EXPECT_EQ(with_suffix("COLVAR", ".1"), "COLVAR.1");
  EXPECT_EQ(with_suffix("out/atoms.xyz", ".1"), "out/atoms.1.xyz");
  EXPECT_EQ(with_suffix("/dev/null", ".1"), "/dev/null");
}

TEST_F(PlumedReading, KnowsWhatNeedsAtoms)
{
  for (const std::string line :
       {"VOLUME", "CELL", "ENERGY", "TORSION ATOMS=1,2,3,4", "RMSD REFERENCE=a.pdb",
        "DUMPATOMS ARG=x ATOMS=1 FILE=a.xyz", "SOMETHING_NEW", "SUM ARG=posx"})
    EXPECT_EQ(read("v: " + line).needs_atoms, line.substr(0, line.find(' ')));
  for (const char *line :
       {"FLUSH STRIDE=10", "t: TIME", "SOMETHING_NEW ARG=x", "DUMPGRID GRID=h FILE=a"})
    EXPECT_EQ(read(line).needs_atoms, "") << line;
}

TEST_F(PlumedReading, NamesTheLineOfAMistake)
{
  const std::pair<std::string, const char *> cases[] = {
      {"INCLUDE FILE=" + write("plumed.dat", ""), "includes itself"},
      {"TIME\nA B={1\nTIME", "line 2: a '{' is never closed"},
      {"\n\nA B=1}", "line 3: a '}' closes nothing"},
      {"A ...\n... B", "line 2: only the action's first word"},
      {"TIME\rTIME\r", "line 1: a line ends in a bare carriage return"},
      {std::string("T\0I\0", 4), "save the file as UTF-8"}};
  for (const auto &mistake : cases)
    EXPECT_THAT([&] { return read(mistake.first); },
                ThrowsMessage<Failure>(HasSubstr(mistake.second)));
}

TEST_F(PlumedReading, LeavesASwitchThatIsNotPlumeds)
{
  const std::string line = "c: COORDINATION GROUPA=1-9 SWITCH={RATIONAL R_0=";
  EXPECT_THAT(take(line + "1}").log, testing::Contains("COORDINATION (c) is taken over"));
  EXPECT_THAT(take(line + "1.000001}").log, ElementsAre(HasSubstr("stays with PLUMED: at 0.41")));
}

TEST_F(PlumedReading, DropsTheAtomsOnlyIfNothingElseUsesThem)
{
  const std::string text = "g: GROUP ATOMS=1-9\nv: COM ATOMS=g\nWHOLEMOLECULES ENTITY0=g\n"
                           "c: COORDINATION GROUPA=v GROUPB=g SWITCH={RATIONAL R_0=1}\n"
                           "PRINT   ARG=c # as typed\n";
  const PlumedInput alone = take(text).rewriting.input;
  EXPECT_EQ(text_of(alone), "c: EXTRACV NAME=_gpucoord0_ \nPRINT   ARG=c # as typed\n");
  EXPECT_EQ(alone.needs_atoms, "");
  const PlumedInput shared = take(text + "d: DISTANCE ATOMS=v,20").rewriting.input;
  EXPECT_EQ(shared.actions.size(), 6);
  EXPECT_NE(shared.needs_atoms, "");
}

TEST_F(PlumedReading, RefusesGroupsThatDoubleAgainAndAgain)
{
  std::string text = "g0: GROUP ATOMS=1-9\n";
  for (int k = 1; k <= 80; ++k) {
    const std::string last = "g" + std::to_string(k - 1);
    text += "g" + std::to_string(k) + ": GROUP ATOMS=" + last + "," + last + "\n";
  }
  EXPECT_THAT(take(text + "COORDINATION GROUPA=g80 R_0=1").log,
              ElementsAre(HasSubstr("repeats its atoms too often")));
}

TEST_F(PlumedReading, RefusesWhatPlumedWouldSpellOutAtLength)
{
  std::string doubling = "g0: GROUP NDX_FILE=index.ndx\n";
  std::string unique = "g0: GROUP ATOMS=1-9\n";
  for (int k = 1; k <= 40; ++k) {
    const std::string last = "g" + std::to_string(k - 1);
    const std::string line = "g" + std::to_string(k) + ": GROUP ATOMS=" + last + "," + last;
    doubling += line + "\n";
    unique += line + " UNIQUE\n";
  }
  const auto check = [&](const std::string &text) {
    SimplePlumed plumed(false);
    refuse_oversized(read(text).actions, plumed, 100, 1);
  };
  const std::pair<std::string, const char *> cases[] = {
      {"\nc: COORDINATION GROUPA=1-101", "COORDINATION c on line 2: there is no atom 101"},
      {"WHOLEMOLECULES ENTITY0=1-9 ENTITY1=2000000000-1:-1", "there is no atom 2000000000"},
      {"g: GROUP ATOMS=1-2000000000", "there is no atom 2000000000"},
      {"GROUP ATOMS=1-9 REMOVE=1-99999999999", "there is no atom 99999999999"},
      {"g: GROUP ATOMS=1-500\nGYRATION ATOMS=g", "there is no atom 500"},
      {"UNKNOWN\nGYRATION ATOMS=@replicas:{{1-9} {1-900000}}", "there is no atom 900000"},
      {"UNKNOWN THINGS=1-2000000000", "THINGS stands for more than 1001000 entries"},
      {doubling, "GROUP g20 on line 21: ATOMS stands for more than"},
      {"DISTANCES GROUP=1-9 HISTOGRAM={GAUSSIAN NBINS=1e9}", "the limit is 10000 bins"},
      {"MULTICOLVARDENS NBINS=1e9", "a grid must have fewer than"},
      {"METAD GRID_BIN=1000,1000,1000", "a grid must have fewer than"}};
  for (const auto &slip : cases)
    EXPECT_THAT([&] { check(slip.first); }, ThrowsMessage<Failure>(HasSubstr(slip.second)));
  for (const std::string &text :
       Words{unique, "v: COM ATOMS=1-100\nDISTANCE ATOMS=1,101", "UNKNOWN\nDISTANCE ATOMS=1,150",
             "g: GROUP ATOMS=1-200 REMOVE=101-200\nGYRATION ATOMS=g",
             "CUSTOM FUNC=1-2000000000\nPRINT FILE=1-2000000000 STRIDE=2000000000",
             "METAD GRID_BIN=1000,1000,1000 GRID_SPARSE\nPBMETAD GRID_BIN=1000,1000,1000"})
    EXPECT_NO_THROW(check(text)) << text;
}

TEST_F(PlumedReading, LeavesACentreThatPlumedJoinsByItsStructure)
{
  const std::string sum = "\nc: COORDINATION GROUPA=v GROUPB=4 SWITCH={RATIONAL R_0=1}";
  const std::string whole = "MOLINFO STRUCTURE=a.pdb WHOLE\n";
  const std::string centre = "v: CENTER ATOMS=1,3,2";
  const auto is_taken = testing::Contains(HasSubstr("is taken over"));
  EXPECT_THAT(take(whole + centre + sum, true).log, ElementsAre(HasSubstr("after MOLINFO WHOLE")));
  EXPECT_THAT(take(whole + centre + sum, false).log, is_taken);
  EXPECT_THAT(take(whole + centre + " NOPBC" + sum, true).log, is_taken);
  EXPECT_THAT(take(centre + "\n" + whole + sum, true).log, is_taken);
  EXPECT_THAT(take(whole + "MOLINFO STRUCTURE=a.pdb\n" + centre + sum, true).log, is_taken);
}

// PLUMED's start-up grows with the square of its actions.
TEST_F(PlumedReading, GivesPlumedNoActionForEachOfManyCentres)
{
  std::string text;
  std::string labels = "1";
  for (int k = 0; k < 1500; ++k) {
    text += "v" + std::to_string(k) + ": COM ATOMS=1-3\n";
    labels += ",v" + std::to_string(k);
  }
  text += "g: GROUP UNIQUE ATOMS=" + labels +
          "\nc: COORDINATION GROUPA=g GROUPB=@mdatoms SWITCH={RATIONAL R_0=1}\nBIASVALUE ARG=c\n";
  const std::string rest = "c: EXTRACV NAME=_gpucoord0_ \n@1502: BIASVALUE ARG=c \n";
  EXPECT_EQ(text_of(take(text).rewriting.input), rest);
  EXPECT_EQ(text_of(take(text + "d: DISTANCE ATOMS=v7,9").rewriting.input),
            "v7: COM ATOMS=1-3\n" + rest + "d: DISTANCE ATOMS=v7,9\n");
  EXPECT_EQ(take(text + "d: DISTANCE ATOMS=108,9").rewriting.input.actions.size(), 1504);
  EXPECT_EQ(take(text, true).rewriting.input.actions.size(), 3);
  EXPECT_GT(take(text + "PRINT ARG=@1502.bias", true).rewriting.input.actions.size(), 1500);
}

std::string mutated(std::string text, std::mt19937 &random)
{
  const Words pieces = {
      "{",  "}",  "...",  "\n",      "\r\n", " ",        "#",     ":",   "=",
      ",",  "-",  "*",    "(",       ")",    ".",        "@",     "0",   "99999999999",
      "n",  "v",  "\xff", "LABEL=",  "PAIR", "NOPBC",    "1e999", "nan", "@replicas:",
      "{}", "\\", "ARG=", "\n...\n", "g,g",  "ENDPLUMED"};
  for (unsigned edits = 1 + random() % 4; edits > 0; --edits) {
    const std::size_t at = random() % text.size();
    switch (random() % 3) {
      case 0: text.insert(at, pieces[random() % pieces.size()]); break;
      case 1: text.erase(at, 1 + random() % 8); break;
      default: text.insert(at, text.substr(random() % text.size(), random() % 30));
    }
  }
  return text;
}

// Any text is refused with a reason, or is read so that writing and reading it again changes no
// word. What is not taken over reaches PLUMED as it came.
TEST_F(PlumedReading, SurvivesMangledText)
{
  const std::string sample = R"(UNITS LENGTH=A
g: GROUP ATOMS=1-30:3,40
v: CENTER ATOMS=g WEIGHTS=1,1,1,1,1,1,1,1,1,1,2
p: FIXEDATOM AT={1 2 @replicas:{3,4}}
COORDINATION ...
  LABEL=c GROUPA=v,p,7 GROUPB=1-3 PAIR # a comment
  SWITCH={RATIONAL
    R_0=1} NLIST NL_CUTOFF=2 NL_STRIDE=5
... COORDINATION
n: COORDINATIONNUMBER SPECIES=g SWITCH={RATIONAL R_0=1} MEAN MOMENTS=2-3 MORE_THAN1={RATIONAL R_0=1}
d: DISTANCES GROUPA=g GROUPB=v MIN={BETA=2} HISTOGRAM={GAUSSIAN NBINS=2 LOWER=0 UPPER=1}
METAD ARG=c,n.mean,(d\..*) PACE=10 FILE={a b}
PRINT ARG=*,n.*,*.min
)";
  ASSERT_EQ(take(sample).variables.size(), 8);
  std::mt19937 random(14);
  int refused = 0;
  int taken = 0;
  constexpr int trials = 1500;
  for (int trial = 0; trial < trials; ++trial) {
    const std::string text = mutated(sample, random);
    SCOPED_TRACE(text);
    PlumedInput input;
    try {
      input = read(text);
    } catch (const Failure &failure) {
      ASSERT_THAT(failure.what(), HasSubstr(", line "));
      ++refused;
      continue;
    }
    ASSERT_EQ(read(text_of(input)).meaning, input.meaning);
    SimplePlumed plumed(trial % 2 == 0);
    const Rewriting untouched = take_over(input, Takeover::none, plumed, {100, 1}).rewriting;
    ASSERT_EQ(text_of(untouched.input), text_of(input));

    const PlumedTakeover takeover = take_over(input, Takeover::automatic, plumed, {100, 1});
    ASSERT_EQ(takeover.variables.size(), takeover.rewriting.feeds.size());
    taken += takeover.variables.empty() ? 0 : 1;
    const std::vector<PlumedAction> &meant = takeover.rewriting.input.actions;
    const std::vector<PlumedAction> reread = read(text_of(takeover.rewriting.input)).actions;
    ASSERT_EQ(reread.size(), meant.size());
    for (std::size_t k = 0; k < meant.size(); ++k) {
      if (meant[k].name == "INCLUDE") continue;
      ASSERT_EQ(reread[k].label, meant[k].label);
      ASSERT_EQ(reread[k].words, meant[k].words);
    }
  }
  EXPECT_GT(refused, trials / 20);
  EXPECT_GT(taken, trials / 3);
}

} // namespace
} // namespace gpucoord
