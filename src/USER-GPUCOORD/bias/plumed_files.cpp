#include "bias/plumed_files.h"

#include "core/failure.h"

#include <algorithm>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <map>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace gpucoord {
namespace {

namespace fs = std::filesystem;

// The descriptor of each plain file that is open for writing only.
std::map<std::string, int> open_outputs()
{
  std::map<std::string, int> files;
  std::error_code ignored;
  for (const fs::directory_entry &link : fs::directory_iterator("/proc/self/fd", ignored)) {
    const int descriptor = std::stoi(link.path().filename());
    if ((fcntl(descriptor, F_GETFL) & O_ACCMODE) == O_WRONLY && link.is_regular_file(ignored))
      files[fs::read_symlink(link, ignored)] = descriptor;
  }
  return files;
}

bool same_file(const std::string &a, const std::string &b)
{
  std::error_code missing;
  return fs::equivalent(a, b, missing);
}

// A header stays, since it may announce other columns than the last one.
off_t end_of_header(const std::string &path, off_t start)
{
  std::ifstream text(path, std::ios::binary);
  text.seekg(start);
  for (std::string line; std::getline(text, line) && line.rfind("#!", 0) == 0;)
    start += static_cast<off_t>(line.size() + 1);
  return start;
}

} // namespace

bool is_being_written(const std::string &path)
{
  const std::map<std::string, int> open = open_outputs();
  return std::any_of(open.begin(), open.end(),
                     [&](const auto &file) { return same_file(file.first, path); });
}

std::string backup_of(const std::string &path, int number)
{
  const fs::path file = path;
  return file.parent_path() / ("bck." + std::to_string(number) + "." + file.filename().string());
}

// PLUMED flushes only on a step when an action is active, but it writes through C's streams.
void PlumedFiles::flush() { std::fflush(nullptr); }

void PlumedFiles::watch(const std::function<void()> &start, const std::string &log)
{
  const std::map<std::string, int> before = open_outputs();
  start();
  for (const auto &file : open_outputs()) {
    const auto is_it = [&](const auto &old) { return old.second == file.second; };
    if (std::none_of(before.begin(), before.end(), is_it) && !same_file(file.first, log))
      paths_.push_back(file.first);
  }
}

std::vector<FileMark> PlumedFiles::marks() const
{
  const std::map<std::string, int> open = open_outputs();
  std::vector<FileMark> marks;
  for (const std::string &path : paths_)
    if (open.count(path) != 0) marks.push_back(mark_file(path));
  return marks;
}

void PlumedFiles::without_rows(const std::vector<std::string> &files,
                               const std::function<void()> &write) const
{
  flush();
  std::map<std::string, off_t> lengths;
  for (const std::string &path : paths_) {
    const auto is_it = [&](const std::string &file) { return same_file(file, path); };
    if (std::any_of(files.begin(), files.end(), is_it) && fs::path(path).extension() != ".gz")
      lengths[path] = static_cast<off_t>(fs::file_size(path));
  }
  write();
  flush();
  for (const auto &[path, descriptor] : open_outputs()) {
    if (lengths[path] == 0) continue;
    const off_t end = end_of_header(path, lengths[path]);
    if (ftruncate(descriptor, end) != 0 || lseek(descriptor, end, SEEK_SET) != end)
      throw Failure("can't take a repeated row out of " + path);
  }
}

void PlumedFiles::undo_start() const
{
  for (const fs::path path : paths_) {
    struct stat made = {};
    if (stat(path.c_str(), &made) != 0 || made.st_size != 0) continue;
    // The move is the backup's last change of status.
    fs::path moved;
    for (int number = 0;; ++number) {
      const fs::path backup = backup_of(path, number);
      struct stat status = {};
      if (stat(backup.c_str(), &status) != 0) break;
      if (status.st_ctime >= made.st_mtime - 1) moved = backup;
    }
    std::error_code ignored;
    if (moved.empty())
      fs::remove(path, ignored);
    else
      fs::rename(moved, path, ignored);
  }
}

} // namespace gpucoord
