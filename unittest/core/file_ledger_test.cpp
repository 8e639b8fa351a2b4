#include "bias/file_ledger.h"
#include "bias/temporary_folder.h"
#include "plumed/run/resume.h"

#include <gmock/gmock.h>

#include <fstream>

namespace gpucoord {
namespace {

using testing::HasSubstr;

class FileLedger : public testing::Test {
protected:
  FileMark write(const std::string &name, const std::string &text)
  {
    std::ofstream(folder_.path() / name) << text;
    return mark_file(folder_.path() / name);
  }

  [[nodiscard]] std::string read(const std::string &name) const
  {
    std::ifstream file(folder_.path() / name);
    return {std::istreambuf_iterator<char>(file), {}};
  }

  static std::string resume(const FileMark &mark)
  {
    std::string said;
    return_to_mark(mark, 100, [&](const std::string &text) { said += text; });
    return said;
  }

private:
  TemporaryFolder folder_;
};

TEST_F(FileLedger, LaterRowsMoveToASideFileOfTheirOwn)
{
  const FileMark mark = write("HILLS", "1\n2\n");
  EXPECT_EQ(resume(mark), "");
  write("HILLS", "1\n2\n3\n4 torn");
  EXPECT_THAT(resume(mark), HasSubstr("after100.0.HILLS"));
  write("HILLS", "1\n2\nagain\n");
  EXPECT_THAT(resume(mark), HasSubstr("after100.1.HILLS"));
  EXPECT_EQ(read("HILLS"), "1\n2\n");
  EXPECT_EQ(read("after100.0.HILLS"), "3\n4 torn");
  EXPECT_EQ(read("after100.1.HILLS"), "again\n");
}

TEST_F(FileLedger, AnotherFileOfThatNameIsNotCut)
{
  const FileMark mark = write("HILLS", "1\n2\n");
  for (const char *other : {"1\n", "1\n7\n", "1\n7\n3\n"}) {
    write("HILLS", other);
    EXPECT_THAT(resume(mark), HasSubstr("no longer the file"));
    EXPECT_EQ(read("HILLS"), other);
  }
  std::filesystem::remove(mark.path);
  EXPECT_THAT(resume(mark), HasSubstr("is missing"));
}

TEST_F(FileLedger, ACompressedFileIsNotCut)
{
  const FileMark mark = write("COLVAR.gz", "ab");
  write("COLVAR.gz", "abc");
  EXPECT_THAT(resume(mark), HasSubstr("can't be cut"));
  EXPECT_EQ(read("COLVAR.gz"), "abc");
}

TEST_F(FileLedger, AGridIsPutBackAndTheLaterOneIsKept)
{
  write("bck.last.grid", "");
  const FileMark mark = write("grid", "0 1\n");
  write("grid", "0 1\n0 2\n");
  EXPECT_THAT(resume(mark), HasSubstr("after100.0.grid"));
  EXPECT_EQ(read("grid"), "0 1\n");
  EXPECT_EQ(read("after100.0.grid"), "0 1\n0 2\n");
  std::filesystem::remove(mark.path);
  EXPECT_EQ(resume(mark), "");
  EXPECT_EQ(read("grid"), "0 1\n");
}

// As in a record of version 2.
TEST_F(FileLedger, AGridOfWhichThereIsNoCopyComesFromPlumedsBackupOrIsRefused)
{
  write("bck.last.grid", "");
  RestartRecord record;
  FileMark &mark = record.files.emplace_back(write("grid", "0 1\n"));
  mark.contents.clear();
  PlumedInput input;
  input.actions = {
      PlumedAction::of({"METAD", "GRID_RFILE=" + mark.path, "GRID_WFILE=" + mark.path})};
  const auto read_grid = [&] { read_saved_snapshots(input, "", record, record, "", {}); };

  write("grid", "0 2\n");
  EXPECT_THAT(resume(mark), HasSubstr("has no copy of it"));
  EXPECT_EQ(read("grid"), "0 2\n");
  EXPECT_THROW(read_grid(), Failure);
  write("bck.last.grid", "0 1\n");
  EXPECT_THAT(resume(mark), HasSubstr("is put back"));
  EXPECT_EQ(read("grid"), "0 1\n");
  EXPECT_NO_THROW(read_grid());
}

} // namespace
} // namespace gpucoord
