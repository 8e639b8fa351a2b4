#include "bias/colvar_file.h"

#include "core/failure.h"
#include "plumed/run/files.h"

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <climits>
#include <cstring>
#include <filesystem>
#include <utility>

namespace gpucoord {
namespace {

namespace fs = std::filesystem;

std::string printed(double number)
{
  constexpr int digits = 12;
  char text[32];
  return {text,
          std::to_chars(text, std::end(text), number, std::chars_format::general, digits).ptr};
}

// Zero for a comment.
double leading_number(const std::string &line)
{
  double number = 0;
  const std::size_t start = std::min(line.find_first_not_of(' '), line.size());
  std::from_chars(line.data() + start, line.data() + line.size(), number);
  return number;
}

void back_up(const std::string &path)
{
  int number = 0;
  while (fs::exists(backup_of(path, number))) ++number;
  fs::rename(path, backup_of(path, number));
}

} // namespace

bool PrintSettings::read(Arguments &in)
{
  if (!in.accept("print")) return false;
  if (stride != 0) throw Failure("keyword 'print' is repeated");
  file = in.word("print's file");
  stride = in.integer("print's N", 1, INT_MAX);
  return true;
}

ColvarFile::ColvarFile(std::string path, const std::vector<std::string> &columns)
    : path_(std::move(path)), header_("#! FIELDS time")
{
  for (const std::string &column : columns) {
    if (column == "time")
      throw Failure("'print' has a column called time already: give that compute another ID");
    header_ += " " + column;
  }
}

void ColvarFile::resume(std::int64_t step, double time)
{
  resumed_step_ = step;
  resumed_time_ = leading_number(printed(time));
}

// False if the file has other columns.
bool ColvarFile::cut_back(const Warn &warn)
{
  std::ifstream text(path_, std::ios::binary);
  std::string line;
  if (!std::getline(text, line) || text.eof() || line != header_) {
    warn(path_ + " has other columns than this fix prints, so it is backed up and not extended");
    return false;
  }
  std::uint64_t read = line.size() + 1;
  std::uint64_t kept = read;
  // A line that meets the end of the file is torn.
  while (std::getline(text, line) && !text.eof()) {
    read += line.size() + 1;
    const double time = leading_number(line);
    if (time > resumed_time_) continue;
    kept = read;
    last_kept_time_ = time;
  }
  if (kept < fs::file_size(path_)) move_tail_aside(path_, kept, resumed_step_, warn);
  return true;
}

void ColvarFile::open(const Warn &warn)
try {
  if (is_being_written(path_))
    throw Failure("'print' needs a file of its own, but this run already writes " + path_);
  const bool exists = fs::is_regular_file(path_) && fs::file_size(path_) > 0;
  const bool extends = exists && resumed_step_ >= 0 && cut_back(warn);
  if (exists && !extends) back_up(path_);
  stream_.open(path_, std::ios::binary | std::ios::app);
  if (!extends) stream_ << header_ << '\n';
} catch (const fs::filesystem_error &error) {
  throw Failure("can't write " + path_ + ": " + error.code().message());
}

void ColvarFile::write(const std::vector<double> &row, const Warn &warn)
{
  if (!stream_.is_open()) open(warn);
  const std::optional<double> kept = std::exchange(last_kept_time_, std::nullopt);
  if (kept && printed(*kept) == printed(row.front())) return;
  for (const double number : row) stream_ << ' ' << printed(number);
  // A job that is killed keeps its rows.
  stream_ << '\n' << std::flush;
  if (!stream_) throw Failure("can't write " + path_ + ": " + std::strerror(errno));
}

} // namespace gpucoord
