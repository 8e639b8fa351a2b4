// One of two ranks, on every backend. The other is made up, so no MPI is needed.
#include "engine/harness.h"
#include "engine/known_answers.h"

#include <algorithm>

namespace engine_test {
namespace {

constexpr double half_length = 48; // Along x.

// The other rank's atoms are this one's, half a box further on, so it says what this one does. Its
// messages arrive as late as they may, and until then their place holds NaN.
class RankWithTwin final : public gpucoord::Communicator {
public:
  RankWithTwin() : Communicator(2, 0) {}

  long launches_meanwhile = 0; // During the last exchange of sites.

private:
  void add_up(double *values, int count) override
  {
    std::transform(values, values + count, values, [](double own) { return 2 * own; });
  }

  void fold(double *values, int count, const Merge &how) override
  {
    how(std::vector<double>(values, values + count).data(), values);
  }

  // Only regions are gathered. They start with their middle, as a fraction of the box.
  void gather(const double *mine, double *all, const std::vector<int> & /*counts*/,
              int width) override
  {
    std::copy_n(mine, width, std::copy_n(mine, width, all));
    all[width] += 0.5;
  }

  void send_and_receive(const gpucoord::Exchange &messages) override
  {
    under_way_ = messages;
    length_ = 0;
    for (const int count : *messages.in_counts) length_ += count * messages.width;
    std::fill_n(messages.in, length_, std::nan(""));
    launches_before_ = gpucoord::work_counts().launches;
  }

  void await_messages() override
  {
    const auto messages = std::exchange(under_way_, std::nullopt);
    if (!messages) return;
    std::copy_n(messages->out, length_, messages->in);
    if (messages->width * sizeof(double) != sizeof(gpucoord::Site)) return;
    launches_meanwhile = gpucoord::work_counts().launches - launches_before_;
    auto *site = reinterpret_cast<gpucoord::Site *>(messages->in);
    for (int k = 0; k < length_ / messages->width; ++k) {
      site[k].position.x += half_length;
      site[k].key += gpucoord::key_of_atom(1, 0) - gpucoord::key_of_atom(0, 0);
    }
  }

  std::optional<gpucoord::Exchange> under_way_;
  int length_ = 0;
  long launches_before_ = 0;
};

class HalfOfTheBox {
public:
  HalfOfTheBox(const Target &target, std::string definition)
      : driver(target, {parse(target, definition, random_half())}, {}, &ranks),
        definition_(std::move(definition))
  {
    driver.evaluate(own_, {{1}}, {});
    driver.steady = true;
  }

  // Each atom moves along x, by this much at most.
  testing::AssertionResult matches_oracle_after_step(double length, bool with_virial = true)
  {
    for (oracle::Atom &atom : own_.atoms) atom.x[0] += length * std::sin(atom.id);
    Answer got = driver.evaluate(own_, {{1}}, {true, with_virial, false});
    const Answer want = known_answer(whole(), definition_);
    for (int k = 0; k < 6; ++k) got.virial[k] = with_virial ? 2 * got.virial[k] : want.virial[k];
    return agrees(got, want,
                  driver->plan(0).mixed ? oracle::mixed_tolerance : oracle::double_tolerance)
           << " for " << definition_;
  }

  RankWithTwin ranks;
  Driver driver;

private:
  static System random_half()
  {
    constexpr double width = 10;
    Dice dice(7);
    System half = random_system(dice, 240, 170, 140, width);
    for (oracle::Atom &atom : half.atoms) atom.x[0] = half.lo[0] + dice.between(0, half_length);
    half.edge[0][0] = 2 * half_length;
    return half;
  }

  [[nodiscard]] System whole() const
  {
    System both = own_;
    for (oracle::Atom twin : own_.atoms) {
      ++twin.id;
      twin.x[0] += half_length;
      both.atoms.push_back(twin);
    }
    return both;
  }

  std::string definition_;
  System own_ = random_half();
};

using Halos = EngineTest;

std::vector<Target> targets_with_tiles()
{
  std::vector<Target> targets;
  for (const Target &target : all_targets())
    if (target.wants_tiles()) targets.push_back(target);
  return targets;
}

INSTANTIATE_TEST_SUITE_P(On, Halos, testing::ValuesIn(targets_with_tiles()),
                         testing::PrintToStringParamName());

const char *const shell = "all gpucoord r0 2.5 cutoff 4.5";
const char *const definitions[] = {shell, "A gpucoord group B r0 2.5 cutoff 4.5",
                                   "all gpucoord r0 2.5 cutoff 4.5 reduce morethan 4 6 12",
                                   "A gpucoord group B r0 2.5 cutoff 4.5 reduce moment 2"};

TEST_P(Halos, TheInteriorIsSweptWhileTheyTravel)
{
  for (const char *definition : definitions) {
    HalfOfTheBox half(GetParam(), definition);
    ASSERT_TRUE(half.matches_oracle_after_step(0.002));
    for (const bool with_virial : {false, true}) {
      EXPECT_TRUE(half.matches_oracle_after_step(0.002, with_virial));
      EXPECT_GE(half.ranks.launches_meanwhile, 2) << "Tracking and a sweep, for " << definition;
    }
  }
}

// With the skin, the halos are within reach of a quarter of the sites.
TEST_P(Halos, MostClustersAreInterior)
{
  HalfOfTheBox half(GetParam(), shell);
  const gpucoord::TileListView list = half.driver->neighborhood().list(0).view();
  std::vector<gpucoord::TileRange> ranges(
      gpucoord::ceil_div(list.row_count, gpucoord::cluster_size));
  GetParam().make_backend()->download(ranges.data(), list.tiles.range,
                                      ranges.size() * sizeof(gpucoord::TileRange));
  int clusters[2] = {};
  for (const gpucoord::TileRange &range : ranges)
    if (range.count > 0) ++clusters[range.needs_halo];
  EXPECT_GT(clusters[0], clusters[1]);
  EXPECT_GT(clusters[1], 0);
}

// One jump outruns only the pruned lists, and the other the halos too.
TEST_P(Halos, AJumpWhileTheyTravelIsRightAtOnce)
{
  for (const char *definition : definitions) {
    for (const double jump : {0.4, 3.0}) {
      HalfOfTheBox half(GetParam(), definition);
      for (const double length : {0.002, 0.002, jump, 0.002})
        EXPECT_TRUE(half.matches_oracle_after_step(length)) << ", after a step of " << length;
      EXPECT_EQ(half.driver->counts().outruns, 1);
    }
  }
}

TEST_P(Halos, ASteadyStepCanPutOffItsFirstMeeting)
{
  for (const char *definition : definitions) {
    HalfOfTheBox half(GetParam(), definition);
    ASSERT_TRUE(half.matches_oracle_after_step(0.002));
    long meetings = -1;
    half.driver.before_pending_all_reduce = [&] { meetings = half.ranks.all_reduces(); };
    for (const double length : {0.002, 0.002, 3.0}) {
      const long before = half.ranks.all_reduces();
      EXPECT_TRUE(half.matches_oracle_after_step(length)) << ", after a step of " << length;
      EXPECT_EQ(meetings, before);
    }
    EXPECT_EQ(half.driver->counts().outruns, 1);
  }
}

TEST_P(Halos, FollowTheAtomsThroughPruningsAndSorts)
{
  HalfOfTheBox half(GetParam(), definitions[2]);
  for (int step = 0; step < 24; ++step)
    ASSERT_TRUE(half.matches_oracle_after_step(0.04, step % 2 == 0)) << ", step " << step;
  const gpucoord::NeighborCounts &counts = half.driver->counts();
  EXPECT_GT(counts.sorts, 1);
  EXPECT_GT(counts.prunings, counts.sorts);
}

} // namespace
} // namespace engine_test
