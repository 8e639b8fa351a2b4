#include "core/failure.h"
#include "input/pair_file.h"

#include <gmock/gmock.h>

#include <sstream>

namespace gpucoord {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using namespace std::string_literals;

PairList read(const std::string &text)
{
  std::istringstream stream(text);
  return read_pairs(stream, "contacts");
}

TEST(PairFile, ReadsFilesAsPeopleSaveThem)
{
  for (const char *text :
       {"7 3\n3 4000\n", "7 3\n3 4000", "# native contacts\n\n 7  3 # helix\n\n3 4000\n\n",
        "i j\n7 3\n3 4000\n", "Contacts of chain A\natom1,atom2\n7,3\n3, 4000,\n",
        "7\t3\r\n3\t4000\r\n", "7 3\r3 4000\r", "7;3\n;\n3;4000\n", "\357\273\2777,3\n3,4000\n",
        "\xEF\xBB\xBF\"i\",\"j\"\r\n\"7\",\"3\"\r\n\"3\",\"4000\"\r\n",
        ",atom_1,atom_2\n,7,3\n,3,4000\n", "\"7\" \"3\"\n3.000000 4000.000000\n",
        "7.0 3.0\n3.0e+00 4.000e+03\n"}) {
    SCOPED_TRACE(text);
    const PairList list = read(text);
    EXPECT_THAT(list.ids, ElementsAre(3, 7, 4000));
    EXPECT_THAT(list.first, ElementsAre(0, 2, 3, 4));
    EXPECT_THAT(list.partner, ElementsAre(1, 2, 0, 0));
  }
}

TEST(PairFile, NamesTheLineOfAMistake)
{
  const std::pair<std::string, const char *> cases[] = {
      {"1 2\r\n\r\n3 3\r\n", "contacts, line 3: atom 3 is paired with itself"},
      {"1 2\n3 4\n# again\n2 1\n", "line 4: the pair 2 1 repeats line 1"},
      {"1 2\n1 2\n", "line 2: the pair 1 2 repeats line 1"},
      {"1 2\n3\n", "line 2: expected two atom IDs, found '3'"},
      {"1 2 3\n", "line 1: expected two atom IDs"},
      {"l 2\n3 4\n", "line 1: expected two atom IDs"},
      {"1 2\ni j\n", "line 2: expected two atom IDs"},
      {"#N/A,2\n3,4\n", "line 1: expected two atom IDs"},
      {"0 2\n", "line 1: expected two atom IDs"},
      {"1.5 2\n", "line 1: expected two atom IDs"},
      {"1;2\n5;1.000\n", "line 2: expected two atom IDs"},
      {"1 2\n5 1,000\n", "line 2: expected two atom IDs"},
      {"1 2\n; 8 9\n", "line 2: expected two atom IDs"},
      {"1;2\n;8;9\n", "line 2: the IDs are in other columns than on line 1"},
      {"'1' '2'\n5 6\n", "line 1: expected two atom IDs"},
      {"(1,2)\n5 6\n", "line 1: expected two atom IDs"},
      {"i,j\nNA,NA\n5,6\n", "line 2: expected two atom IDs"},
      {"i j\n", "lists no pairs"},
      {"\xFF\xFE"
       "1\0 \0"s,
       "UTF-16"}};
  for (const auto &entry : cases)
    EXPECT_THAT([&] { read(entry.first); },
                testing::ThrowsMessage<Failure>(HasSubstr(entry.second)))
        << entry.first;
  EXPECT_THAT([] { read_pair_file("/"); },
              testing::ThrowsMessage<Failure>(HasSubstr("can't read")));
}

} // namespace
} // namespace gpucoord
