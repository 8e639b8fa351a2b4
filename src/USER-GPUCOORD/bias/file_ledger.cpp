#include "bias/file_ledger.h"

#include "bias/digest.h"
#include "core/failure.h"

#include <algorithm>
#include <filesystem>
#include <fstream>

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

bool is_as_marked(const fs::path &file, const FileMark &mark)
{
  std::error_code missing;
  return fs::file_size(file, missing) == mark.length && digest(file, mark) == mark.digest;
}

} // namespace

void move_tail_aside(const std::string &path, std::uint64_t length, std::int64_t step,
                     const Warn &warn)
{
  fs::path side;
  for (int number = 0; side.empty() || fs::exists(side); ++number)
    side = sibling(path, "after" + std::to_string(step) + "." + std::to_string(number) + ".");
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

FileMark mark_file(const std::string &path)
{
  struct stat status = {};
  stat(path.c_str(), &status);
  std::error_code ignored;
  FileMark mark{fs::proximate(path, ignored), static_cast<std::uint64_t>(status.st_size), 0,
                status.st_ino, fs::exists(previous_snapshot(path), ignored)};
  mark.digest = digest(path, mark);
  return mark;
}

void return_to_mark(const FileMark &mark, std::int64_t step, const Warn &warn)
try {
  const std::string restart = "the restart file of step " + std::to_string(step);
  if (!fs::exists(mark.path)) {
    if (mark.length > 0) warn(mark.path + ", which belongs to " + restart + ", is missing");
    return;
  }
  if (is_as_marked(mark.path, mark)) return;

  const FileMark now = mark_file(mark.path);
  if (mark.snapshot || now.snapshot) {
    const fs::path previous = previous_snapshot(mark.path);
    warn(mark.path + " has been rewritten, and is newer than " + restart +
         ". If PLUMED resumes from it, the bias is that of a later step. " +
         (is_as_marked(previous, mark) ? "The one that matches is " + previous.string()
                                       : "Resume from the hills or kernels instead"));
  } else if (now.length < mark.length || digest(mark.path, mark) != mark.digest ||
             (mark.length == 0 && now.inode != mark.inode)) {
    warn(mark.path + " is no longer the file that belongs to " + restart +
         ", so it is left as it is");
  } else if (fs::path(mark.path).extension() == ".gz") {
    warn(mark.path + " goes on past " + restart + ", and a compressed file can't be cut back");
  } else {
    move_tail_aside(mark.path, mark.length, step, warn);
  }
} catch (const fs::filesystem_error &error) {
  throw Failure("can't resume " + mark.path + ": " + error.code().message());
}

} // namespace gpucoord
