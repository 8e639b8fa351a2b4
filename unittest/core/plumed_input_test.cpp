#include "bias/plumed_input.h"
#include "core/failure.h"

#include <gmock/gmock.h>

#include <filesystem>
#include <fstream>

#include <unistd.h>

namespace gpucoord {
namespace {

class PlumedScan : public testing::Test {
protected:
  void SetUp() override { std::filesystem::create_directory(folder_); }
  void TearDown() override { std::filesystem::remove_all(folder_); }

  [[nodiscard]] std::string write(const std::string &name, const std::string &text) const
  {
    std::ofstream(folder_ / name) << text;
    return folder_ / name;
  }

  [[nodiscard]] PlumedInput scan(const std::string &text) const
  {
    return scan_plumed_input(write("plumed.dat", text), ".1");
  }

private:
  std::filesystem::path folder_ = testing::TempDir() + "plumed-scan-" + std::to_string(getpid());
};

TEST_F(PlumedScan, FollowsLabelsContinuationsCommentsAndIncludes)
{
  const std::string other = write("other.dat", "EXTRACV LABEL=x NAME=shared\n");
  EXPECT_NE(write("other.1.dat", "EXTRACV LABEL=x NAME=own\n"), other);
  const PlumedInput input =
      scan("UNITS LENGTH=A # of LAMMPS\r\nRESTART NO\n# v: VOLUME\nINCLUDE FILE=" + other +
           "\ncn: ...\n  EXTRACV\n  NAME={cn}\n...\nMETAD ...\n ARG=cn WALKERS_MPI\n... "
           "METAD\nENDPLUMED\nENERGY\n");
  EXPECT_THAT(input.extra_cvs, testing::ElementsAre("cn", "own"));
  EXPECT_EQ(input.actions.front().line_without({}), "UNITS LENGTH=A ");
  EXPECT_EQ(input.restart, false);
  EXPECT_EQ(input.needs_atoms, "");
  EXPECT_TRUE(input.has_walkers);
  EXPECT_FALSE(input.has_energy);
}

TEST_F(PlumedScan, KnowsWhatNeedsAtoms)
{
  for (const std::string line :
       {"VOLUME", "CELL", "ENERGY", "TORSION ATOMS=1,2,3,4", "RMSD REFERENCE=a.pdb",
        "DUMPATOMS ARG=x ATOMS=1 FILE=a.xyz", "SOMETHING_NEW"})
    EXPECT_EQ(scan("v: " + line).needs_atoms, line.substr(0, line.find(' ')));
  for (const char *line :
       {"FLUSH STRIDE=10", "t: TIME", "SOMETHING_NEW ARG=x", "DUMPGRID GRID=h FILE=a"})
    EXPECT_EQ(scan(line).needs_atoms, "") << line;
}

TEST_F(PlumedScan, RefusesAFileThatIncludesItself)
{
  const std::string text = "INCLUDE FILE=" + write("plumed.dat", "");
  EXPECT_THAT([&] { return scan(text); },
              testing::ThrowsMessage<Failure>(testing::HasSubstr("includes itself")));
}

} // namespace
} // namespace gpucoord
