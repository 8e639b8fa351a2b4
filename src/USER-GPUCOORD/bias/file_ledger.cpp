#include "bias/file_ledger.h"

#include "bias/digest.h"
#include "core/failure.h"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <sstream>

#include <sys/stat.h>

namespace gpucoord {
namespace {

namespace fs = std::filesystem;

// Enough rows to tell one history from another, at a cost that doesn't grow with the run.
constexpr std::uint64_t digested_tail = 65536;

fs::path sibling(const fs::path &file, const std::string &prefix)
{
  return file.parent_path() / (prefix + file.filename().string());
}

// PLUMED moves a grid or a state here each time that it writes a new one.
fs::path previous_snapshot(const fs::path &file) { return sibling(file, "bck.last."); }

std::uint64_t digest(const fs::path &file, const FileMark &mark)
{
  std::string bytes(mark.snapshot ? mark.length : std::min(mark.length, digested_tail), '\0');
  std::ifstream(file, std::ios::binary)
      .seekg(static_cast<std::streamoff>(mark.length - bytes.size()))
      .read(bytes.data(), static_cast<std::streamsize>(bytes.size()));
  return digest_of(bytes);
}

bool matches(const fs::path &file, const FileMark &mark)
{
  std::error_code missing;
  return fs::file_size(file, missing) == mark.length && digest(file, mark) == mark.digest;
}

fs::path free_side_file(const fs::path &file, std::int64_t step)
{
  fs::path side;
  for (int number = 0; side.empty() || fs::exists(side); ++number)
    side = sibling(file, "after" + std::to_string(step) + "." + std::to_string(number) + ".");
  return side;
}

// The file may be torn or missing, if the job was killed while PLUMED wrote it.
void put_snapshot_back(const FileMark &mark, std::int64_t step, const Warn &warn)
{
  const std::string restart = "the restart file of step " + std::to_string(step);
  std::string contents = mark.contents;
  if (contents.size() != mark.length) {
    if (!matches(previous_snapshot(mark.path), mark)) {
      warn(mark.path + " has been rewritten since " + restart + ", which has no copy of it");
      return;
    }
    contents = read_bytes(previous_snapshot(mark.path));
  }
  if (fs::exists(mark.path)) {
    const fs::path side = free_side_file(mark.path, step);
    fs::rename(mark.path, side);
    warn(mark.path + " is put back as it was at " + restart +
         ", and the later one has been moved to " + side.string());
  }
  if (!(std::ofstream(mark.path, std::ios::binary) << contents << std::flush))
    throw Failure("can't write " + mark.path);
}

} // namespace

std::string recorded_path(const std::string &path)
{
  std::error_code ignored;
  return fs::proximate(fs::absolute(path, ignored), ignored);
}

bool is_compressed(const std::string &path) { return fs::path(path).extension() == ".gz"; }

std::string read_bytes(const std::string &path, std::uint64_t start)
{
  std::ifstream file(path, std::ios::binary);
  std::ostringstream bytes;
  bytes << file.seekg(static_cast<std::streamoff>(start)).rdbuf();
  return bytes.str();
}

void move_tail_aside(const std::string &path, std::uint64_t length, std::int64_t step,
                     const Warn &warn)
{
  const fs::path side = free_side_file(path, step);
  std::ifstream from(path, std::ios::binary);
  std::ofstream to(side, std::ios::binary);
  to << from.seekg(static_cast<std::streamoff>(length)).rdbuf();
  to.close();
  if (!to || fs::file_size(side) != fs::file_size(path) - length)
    throw Failure("can't save the end of " + path + " as " + side.string());
  fs::resize_file(path, length);
  warn("what " + path + " gained after the restart file of step " + std::to_string(step) +
       " has been moved to " + side.string());
}

void move_torn_row_aside(const std::string &path, std::int64_t step, const Warn &warn)
{
  std::ifstream text(path, std::ios::binary);
  std::uint64_t whole = 0;
  for (std::string row; std::getline(text, row) && !text.eof();) whole += row.size() + 1;
  if (whole < fs::file_size(path)) move_tail_aside(path, whole, step, warn);
}

FileMark mark_file(const std::string &path, std::optional<bool> snapshot)
{
  struct stat status = {};
  stat(path.c_str(), &status);
  std::error_code ignored;
  FileMark mark{recorded_path(path), static_cast<std::uint64_t>(status.st_size), 0, status.st_ino,
                snapshot.value_or(fs::exists(previous_snapshot(path), ignored))};
  if (mark.snapshot) mark.contents = read_bytes(path);
  mark.digest = mark.snapshot ? digest_of(mark.contents) : digest(path, mark);
  return mark;
}

bool is_as_marked(const FileMark &mark) { return matches(mark.path, mark); }

bool starts_as_marked(const FileMark &mark)
{
  std::error_code missing;
  const std::uint64_t length = fs::file_size(mark.path, missing);
  return !missing && length >= mark.length && digest(mark.path, mark) == mark.digest;
}

void return_to_mark(const FileMark &mark, std::int64_t step, const Warn &warn)
try {
  const std::string restart = "the restart file of step " + std::to_string(step);
  if (is_as_marked(mark)) return;
  // Until PLUMED has written a snapshot once, nothing may show that it is one.
  if (mark.snapshot || (mark.length == 0 && fs::exists(previous_snapshot(mark.path)))) {
    put_snapshot_back(mark, step, warn);
  } else if (!fs::exists(mark.path)) {
    if (mark.length > 0) warn(mark.path + ", which belongs to " + restart + ", is missing");
  } else if (!starts_as_marked(mark) ||
             (mark.length == 0 && mark_file(mark.path).inode != mark.inode)) {
    warn(mark.path + " is no longer the file that belongs to " + restart +
         ", so it is left as it is");
  } else if (is_compressed(mark.path)) {
    warn(mark.path + " goes on past " + restart + ", and a compressed file can't be cut back");
  } else {
    move_tail_aside(mark.path, mark.length, step, warn);
  }
} catch (const fs::filesystem_error &error) {
  throw Failure("can't resume " + mark.path + ": " + error.code().message());
}

} // namespace gpucoord
