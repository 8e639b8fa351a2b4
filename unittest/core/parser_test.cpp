#include "bias/restraint.h"
#include "core/failure.h"
#include "input/keywords.h"
#include "ops/coordination.h"
#include "plumed/run/bias.h"
#include "support/oracle.h"
#include "support/random_cases.h"

#include <gmock/gmock.h>

#include <cstdio>
#include <fstream>
#include <functional>

#include <unistd.h>

namespace gpucoord {
namespace {

using testing::HasSubstr;
using Parser = std::function<void(const Arguments &)>;

const Parser coordination = [](const Arguments &in) { parse_coordination("A", in); };
const Parser distance = [](const Arguments &in) { parse_distance("A", in); };
const Parser plumed = [](const Arguments &in) { parse_plumed(in); };

Parser restraint(int kind)
{
  return [kind](const Arguments &in) { parse_restraint(restraint_kinds().at(kind), in); };
}

std::string error_of(const Parser &parse, const std::vector<std::string> &words)
{
  try {
    parse(Arguments(words));
  } catch (const Failure &failure) {
    return failure.what();
  }
  return "";
}

std::string error_of(const Parser &parse, const std::string &text)
{
  return error_of(parse, oracle::split(text));
}

Switch function_of(const Colvar &colvar)
{
  return colvar.graph.as<Coordination>(colvar.graph.last())->function;
}

TEST(Parser, HasTheManualsDefaults)
{
  const Colvar settings = parse_coordination("A", Arguments({"r0", "3"}));
  EXPECT_EQ(function_of(settings).shape.kind, SwitchKind::rational);
  EXPECT_EQ(function_of(settings).shape.n, 6);
  EXPECT_EQ(function_of(settings).shape.m, 12);
  EXPECT_EQ(function_of(settings).cutoff, no_cutoff);
  EXPECT_EQ(settings.partners(), nullptr);
  EXPECT_FALSE(settings.mixed);
  EXPECT_EQ(
      function_of(parse_coordination("A", Arguments({"mm", "0", "nn", "8", "r0", "3"}))).shape.m,
      16);
}

TEST(Parser, EveryKeywordNeedsAValidValueOnce)
{
  const std::string pairs = testing::TempDir() + "parsed-pairs." + std::to_string(getpid());
  std::ofstream(pairs) << "1 2\n";
  const struct {
    const Parser &parse;
    std::string before;
    std::string keyword;
  } cases[] = {{coordination, "r0 3", "group B"},
               {coordination, "r0 3", "point 1 2 3"},
               {coordination, "r0 3", "pairs " + pairs},
               {coordination, "r0 3", "truncate 5"},
               {coordination, "r0 3", "pbc no"},
               {coordination, "r0 3", "whole chain"},
               {coordination, "r0 3 center group1", "per molecule"},
               {coordination, "r0 3", "switch exp"},
               {coordination, "", "r0 3"},
               {coordination, "", "r0xyz 1 2 3"},
               {coordination, "r0 3", "d0 1"},
               {coordination, "r0 3", "nn 4"},
               {coordination, "r0 3", "mm 9"},
               {coordination, "r0 3 switch smap b 1", "a 2"},
               {coordination, "r0 3 switch smap a 1", "b 2"},
               {coordination, "r0 3", "cutoff 5"},
               {coordination, "r0 3", "tolerance 0.1"},
               {coordination, "r0 3", "stretch no"},
               {coordination, "r0 3 group B", "center both"},
               {coordination, "r0 3", "weight equal"},
               {coordination, "r0 3", "exclude molecule"},
               {coordination, "r0 3", "reduce mean"},
               {coordination, "r0 3", "reduce lessthan 2 4 8"},
               {coordination, "r0 3 reduce morethan 2 4 8", "nmax 5"},
               {coordination, "r0 3", "reduce moment 2"},
               {coordination, "r0 3", "reduce softmin 0.1"},
               {coordination, "r0 3", "precision mixed"},
               {coordination, "r0 3", "path tiles"},
               {coordination, "r0 3", "device cpu"},
               {distance, "B", "component x"},
               {distance, "B", "weight equal"},
               {distance, "B", "device cpu"},
               {plumed, "file c_a", "outfile file"},
               {plumed, "file c_a", "temp 300"},
               {plumed, "file c_a", "restart yes"},
               {plumed, "file", "takeover all"},
               {plumed, "file c_a", "atoms no"}};
  for (const auto &[parse, before, keyword] : cases) {
    SCOPED_TRACE(keyword);
    const std::vector<std::string> own = oracle::split(keyword);
    std::vector<std::string> words = oracle::split(before);
    words.insert(words.end(), own.begin(), own.end());
    EXPECT_EQ(error_of(parse, words), "");
    EXPECT_THAT(error_of(parse, std::vector(words.begin(), words.end() - 1)),
                HasSubstr("missing value"));

    std::vector<std::string> twice = words;
    twice.insert(twice.end(), own.begin(), own.end());
    EXPECT_THAT(error_of(parse, twice),
                HasSubstr(own[0] == "nmax" ? "must come once" : "is repeated"));

    if (own[1] == "B" || own[1] == "file" || own[1] == pairs) continue;
    for (const char *junk : {"abc", "nan", "inf", "1e999", "3x", "0x10", "1,5"}) {
      words.back() = junk;
      EXPECT_THAT(error_of(parse, words), HasSubstr(std::string("not '") + junk + "'"));
    }
    words.back() = "-1";
    EXPECT_EQ(error_of(parse, words).empty(), own[0] == "point");
  }
  EXPECT_EQ(std::remove(pairs.c_str()), 0);
}

TEST(Parser, RefusesRangesAndCombinationsByName)
{
  const std::pair<const char *, const char *> cases[] = {
      {"r0 0", "r0 must be positive"},
      {"r0 3 ids1 5", "with 'ids1', group1 must be all, not 'A'"},
      {"r0 3 ids2 5 group B", "'group' can't be combined with 'ids2'"},
      {"r0 3 ids2 1,,2", "but has ''"},
      {"r0 3 ids2 1,2,", "but has ''"},
      {"r0 3 ids2 0-4", "but has '0-4'"},
      {"r0 3 ids2 9-4", "but has '9-4'"},
      {"r0 3 ids2 1-9:0", "but has '1-9:0'"},
      {"r0 3 ids2 1:9", "but has '1:9'"},
      {"r0 3 ids2 1.5", "but has '1.5'"},
      {"r0 3 ids2 1-9000000000000", "ids2 lists more than 134217728 atoms"},
      {"r0 3 per molecule", "'per molecule' needs 'center'"},
      {"r0 3 point 1 v_ 3", "point needs a name after v_"},
      {"truncate 5 r0xyz 1 2 3", "'r0xyz' can't be combined with 'truncate'"},
      {"r0 1e200", "between 1e-30 and 1e30"},
      {"r0 3 nn 2.5", "nn must be an integer"},
      {"r0 3 nn 0", "nn must be an integer"},
      {"r0 3 nn 1001", "nn must be an integer"},
      {"r0 3 nn 6 mm 6", "0 < N < M"},
      {"r0 3 tolerance 1", "tolerance must be below 1"},
      {"r0 3 d0 5 cutoff 4", "can't be stretched"},
      {"r0 3 cutoff 5 tolerance 0.1", "'cutoff' can't be combined with 'tolerance'"},
      {"r0 3 r0xyz 1 2 3", "'r0xyz' can't be combined with 'r0'"},
      {"d0 1 r0xyz 1 2 3", "'r0xyz' can't be combined with 'd0'"},
      {"cutoff 5 r0xyz 1 2 3", "'r0xyz' can't be combined with 'cutoff'"},
      {"switch cubic r0xyz 1 2 3", "cubic takes neither"},
      {"switch cubic r0 3 cutoff 5", "cubic takes neither"},
      {"switch cubic tolerance 0.1", "cubic needs 'cutoff'"},
      {"switch cubic d0 5 cutoff 5", "above d0"},
      {"switch smap r0 3 a 2", "needs 'a' and 'b'"},
      {"switch smap r0 3 a 2 b 1e-9 tolerance 0.1", "never falls"},
      {"switch exp r0 3 nn 4", "'nn' applies only to switch rational"},
      {"r0 3 a 2", "'a' applies only to switch smap"},
      {"r0 3 group B point 0 0 0", "'group' can't be combined with 'point'"},
      {"r0 3 group B pairs f", "'group' can't be combined with 'pairs'"},
      {"r0 3 point 0 0 0 pairs f", "'point' can't be combined with 'pairs'"},
      {"r0 3 pairs f center group1", "'pairs' can't be combined with 'center'"},
      {"r0 3 pairs f reduce mean", "'pairs' can't be combined with 'reduce'"},
      {"r0 3 center group1", "'center' needs 'group' or 'point'"},
      {"r0 3 point 0 0 0 center both", "needs 'group'"},
      {"r0 3 group B center group2 exclude molecule", "'exclude' can't be combined with 'center'"},
      {"r0 3 group B center group1 reduce mean", "group1 to be atoms"},
      {"r0 3 reduce moment 1", "K must be an integer from 2"},
      {"r0 3 reduce softmax 0", "W must be positive"},
      {"r0 3 reduce lessthan 2 8 4", "0 < N < M"},
      {"r0 3 reduce lessthan 2 8 16 nmax 0.01", "nmax is so far below"},
      {"r0 3 reduce mean nmax 3", "'nmax' must come once, right after"}};
  for (const auto &[text, message] : cases)
    EXPECT_THAT(error_of(coordination, text), HasSubstr(message)) << text;
}

TEST(Parser, RefusesBadBiases)
{
  EXPECT_THAT(error_of(restraint(0), "c_a 1"), HasSubstr("missing value for S0"));
  EXPECT_THAT(error_of(restraint(0), "a 1 2"), HasSubstr("must be c_ID, not 'a'"));
  EXPECT_THAT(error_of(restraint(0), "c_a NULL 2"), HasSubstr("K must be a number"));
  EXPECT_THAT(error_of(restraint(0), "c_a v_ 2"), HasSubstr("K needs a name"));
  EXPECT_THAT(error_of(restraint(1), "c_a 1 5 4"), HasSubstr("LO (5) is above HI (4)"));
  EXPECT_THAT(error_of(restraint(2), "c_a 1 2"), HasSubstr("unexpected word '2'"));
  EXPECT_THAT(error_of(plumed, "outfile log"), HasSubstr("missing value for PLUMED's input"));
  EXPECT_THAT(error_of(plumed, "file plumedfile other"), HasSubstr("given twice"));
  EXPECT_THAT(error_of(plumed, "file c_a c_a"), HasSubstr("c_a is repeated"));
}

// Whatever is accepted must be usable, and all else must be a Failure.
TEST(Parser, SurvivesFuzzing)
{
  const std::vector<std::string> keywords =
      oracle::split("group point pairs switch r0 r0xyz d0 nn mm a b cutoff tolerance stretch "
                    "center weight exclude reduce nmax "
                    "precision path device component outfile temp restart atoms");
  const std::vector<std::string> values =
      oracle::split("0 1 2 3 6 12 100 1000 -1 0.5 0.999999999 1e-30 1e30 1e-320 1e308 2147483648 "
                    "nan . - e {} %s B c_a v_k NULL yes no "
                    "exp gaussian tanh smap cosinus cubic both group1 lessthan morethan moment "
                    "softmax mean molecule x");
  oracle::Dice dice(1);
  int accepted = 0;
  for (int trial = 0; trial < 60000; ++trial) {
    std::vector<std::string> words = oracle::split(
        dice.pick({"r0 3", "r0 1e-30", "r0 1e30", "r0 2 switch smap", "", "c_a", "file c_a"}));
    for (int k = dice.below(4); k > 0; --k) {
      words.push_back(dice.pick(keywords));
      for (int v = dice.below(8) == 0 ? dice.below(5) : 1; v > 0; --v)
        words.push_back(dice.pick(values));
    }
    error_of(std::vector{distance, plumed, restraint(0), restraint(1)}[trial % 4], words);
    if (!error_of(coordination, words).empty()) continue;
    ++accepted;
    const Switch function = function_of(parse_coordination("A", Arguments(words)));
    for (const double r : {0.0, function.r0, 1e3 * function.r0}) {
      with_form<double>(function, 1, [&](const auto &form) {
        const PairTerm<double> term = pair_term(form, Vec3d{r, 0, 0}, true);
        const double value = term.value * form.scales.value;
        EXPECT_TRUE(value > -1e-9 && value < 1 + 1e-9 &&
                    is_finite(term.gradient() * form.scales.gradient))
            << testing::PrintToString(words) << " at " << r;
      });
    }
  }
  EXPECT_GT(accepted, 5000);
}

} // namespace
} // namespace gpucoord
