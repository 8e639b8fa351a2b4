#include "plumed/run/files.h"

#include "core/failure.h"

#include <algorithm>
#include <cstdio>
#include <filesystem>
#include <iterator>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace gpucoord {
namespace {

namespace fs = std::filesystem;

int access_mode(int descriptor) { return fcntl(descriptor, F_GETFL) & O_ACCMODE; }

// The descriptors of the plain files that are open for writing. A compressed one has two.
std::multimap<std::string, int> open_outputs()
{
  std::multimap<std::string, int> files;
  std::error_code ignored;
  for (const fs::directory_entry &link : fs::directory_iterator("/proc/self/fd", ignored)) {
    const int descriptor = std::stoi(link.path().filename());
    if (access_mode(descriptor) != O_RDONLY && link.is_regular_file(ignored))
      files.emplace(fs::read_symlink(link, ignored), descriptor);
  }
  return files;
}

bool same_file(const std::string &a, const std::string &b)
{
  std::error_code missing;
  return fs::equivalent(a, b, missing);
}

bool is_among(const std::vector<std::string> &files, const std::string &path)
{
  return std::any_of(files.begin(), files.end(),
                     [&](const std::string &file) { return same_file(file, path); });
}

std::uint64_t end_of_header(const std::string &path, std::uint64_t start)
{
  std::ifstream text(path, std::ios::binary);
  text.seekg(static_cast<std::streamoff>(start));
  for (std::string line; std::getline(text, line) && line.rfind("#!", 0) == 0;)
    start += line.size() + 1;
  return start;
}

void write_on_at_end(const std::string &path)
{
  for (const auto &[open, descriptor] : open_outputs())
    if (same_file(open, path)) lseek(descriptor, 0, SEEK_END);
}

template <class Text> void append_to_open_file(const std::string &path, const Text &text)
{
  if (!(std::ofstream(path, std::ios::binary | std::ios::app) << text << std::flush))
    throw Failure("can't write " + path);
  write_on_at_end(path);
}

} // namespace

bool is_being_written(const std::string &path)
{
  const auto open = open_outputs();
  return std::any_of(open.begin(), open.end(),
                     [&](const auto &file) { return same_file(file.first, path); });
}

std::string backup_of(const std::string &path, int number)
{
  const fs::path file = path;
  return file.parent_path() / ("bck." + std::to_string(number) + "." + file.filename().string());
}

void cut_open_file(const std::string &path, std::uint64_t length)
{
  if (truncate(path.c_str(), static_cast<off_t>(length)) != 0)
    throw Failure("can't take repeated output out of " + path);
  write_on_at_end(path);
}

void without_output(const std::function<void()> &work)
{
  PlumedFiles::flush();
  std::map<int, int> copies = {{STDOUT_FILENO, -1}};
  for (const auto &file : open_outputs())
    if (access_mode(file.second) == O_WRONLY) copies[file.second] = -1;
  const int sink = open("/dev/null", O_WRONLY);
  for (auto &[descriptor, copy] : copies) {
    copy = dup(descriptor);
    if (copy < 0 || dup2(sink, descriptor) < 0) throw Failure("too many files are open");
  }
  close(sink);
  work();
  PlumedFiles::flush();
  for (const auto &[descriptor, copy] : copies) {
    dup2(copy, descriptor);
    close(copy);
  }
}

void keeping_rows(const std::vector<std::string> &files, const std::function<void()> &start)
{
  // In memory, since PLUMED truncates the file itself if its backups are off.
  std::map<std::string, std::string> rows;
  for (const std::string &path : files)
    if (fs::is_regular_file(path)) rows[path] = read_bytes(path);
  start();
  for (const auto &[path, text] : rows)
    if (fs::is_empty(path)) append_to_open_file(path, text);
}

void mute_open_files(const std::vector<std::string> &files)
{
  const int sink = open("/dev/null", O_WRONLY);
  for (const auto &[path, descriptor] : open_outputs())
    if (is_among(files, path) && dup2(sink, descriptor) < 0)
      throw Failure("too many files are open");
  close(sink);
}

// PLUMED flushes only on a step when an action is active, but it writes through C's streams.
void PlumedFiles::flush() { std::fflush(nullptr); }

void PlumedFiles::watch(const std::function<void()> &start, const std::string &log,
                        const std::vector<std::string> &row_files)
{
  const auto before = open_outputs();
  start();
  for (const auto &file : open_outputs()) {
    const auto is_it = [&](const auto &old) { return old.second == file.second; };
    if (access_mode(file.second) != O_WRONLY && !is_among(row_files, file.first)) continue;
    if (std::none_of(before.begin(), before.end(), is_it) && !same_file(file.first, log) &&
        (paths_.empty() || paths_.back() != file.first))
      paths_.push_back(file.first);
  }
}

std::vector<std::string> PlumedFiles::open_paths() const
{
  const auto open = open_outputs();
  std::vector<std::string> paths;
  std::copy_if(paths_.begin(), paths_.end(), std::back_inserter(paths),
               [&](const std::string &path) { return open.count(path) != 0; });
  return paths;
}

std::map<std::string, std::uint64_t>
PlumedFiles::lengths_of(const std::vector<std::string> &files) const
{
  flush();
  std::map<std::string, std::uint64_t> lengths;
  for (const std::string &path : paths_)
    if (is_among(files, path) && !is_compressed(path)) lengths[path] = fs::file_size(path);
  return lengths;
}

void PlumedFiles::without_rows(const std::vector<std::string> &files,
                               const std::function<void()> &write) const
{
  const auto lengths = lengths_of(files);
  write();
  flush();
  // A header stays, since it may announce other columns than the last one.
  for (const auto &[path, length] : lengths)
    if (length > 0) cut_open_file(path, end_of_header(path, length));
}

void PlumedFiles::without_second_header(const std::vector<std::string> &files,
                                        const std::function<void()> &write)
{
  const auto lengths = lengths_of(files);
  write();
  for (const auto &[path, length] : lengths) {
    const std::uint64_t start = end_of_header(path, length);
    if (start == length || have_header_.insert(path).second) continue;
    const std::string rows = read_bytes(path, start);
    cut_open_file(path, length);
    append_to_open_file(path, rows);
  }
}

void PlumedFiles::put_back(Rows rows)
{
  for (auto &[path, old] : rows) append_to_open_file(path, old.rdbuf());
}

PlumedFiles::Rows PlumedFiles::undo_start(const std::vector<std::string> &files) const
{
  Rows rows;
  for (const fs::path path : paths_) {
    struct stat made = {};
    if (stat(path.c_str(), &made) != 0) continue;
    if (made.st_size != 0) {
      if (!is_among(files, path)) continue;
      rows[path].open(path, std::ios::binary);
      unlink(path.c_str());
      continue;
    }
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
  return rows;
}

} // namespace gpucoord
