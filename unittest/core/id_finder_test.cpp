#include "neighbor/id_finder.h"

#include "support/random_cases.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <map>

namespace {

using namespace gpucoord;

// Short lists get an index and long ones don't. The atoms change between looks.
TEST(IdFinder, RandomListsAgreeWithAMap)
{
  oracle::Dice dice(1);
  for (int round = 0; round < 200; ++round) {
    const int longest = round % 2 == 0 ? 20 : 5000;
    std::vector<IdRange> list(1 + dice.below(6));
    for (IdRange &range : list)
      range = {1 + dice.below(900), dice.below(8) - 1, 1 + dice.below(dice.below(2) * longest + 9)};
    IdFinder finder;
    finder.add(list);
    for (const int atoms : {dice.below(900), 0, dice.below(50)}) {
      std::vector<std::int64_t> ids;
      std::map<std::int64_t, int> atom_of;
      for (int k = 0; k < atoms; ++k)
        if (const int id = 1 + dice.below(1200); atom_of.emplace(id, ids.size()).second)
          ids.push_back(id);
      std::vector<std::pair<int, int>> want, got;
      int place = 0;
      for_each_id(list, [&](std::int64_t id) {
        if (atom_of.count(id) != 0) want.emplace_back(place, atom_of[id]);
        ++place;
      });
      finder.look_at({ids.data(), true}, static_cast<int>(ids.size()));
      for (const ListedAtom &found : finder.find(list)) got.emplace_back(found.place, found.atom);
      ASSERT_EQ(got, want) << "round " << round;
    }
  }
}

} // namespace
