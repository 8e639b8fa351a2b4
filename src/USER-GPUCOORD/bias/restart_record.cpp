#include "bias/restart_record.h"

#include "core/failure.h"

#include <cstring>
#include <utility>

namespace gpucoord {
namespace {

template <class T> void put(std::string &bytes, std::initializer_list<T> values)
{
  bytes.append(reinterpret_cast<const char *>(values.begin()), values.size() * sizeof(T));
}

template <class T> T take(const char *&bytes)
{
  T value{};
  std::memcpy(&value, bytes, sizeof value);
  bytes += sizeof value;
  return value;
}

void put_text(std::string &bytes, const std::string &text)
{
  put<std::uint64_t>(bytes, {text.size()});
  bytes += text;
}

std::string take_text(const char *&bytes)
{
  const auto size = take<std::uint64_t>(bytes);
  return {std::exchange(bytes, bytes + size), size};
}

// LAMMPS counts a record's bytes in an int. A file that doesn't fit is known by its digest alone.
constexpr std::size_t max_size = 2'000'000'000;

} // namespace

std::string RestartRecord::write() const
{
  std::string bytes;
  put<double>(bytes, {version, static_cast<double>(bias_code), work.total, work.started ? 1.0 : 0.0,
                      work.last[0], work.last[1], work.last[2]});
  put<std::int64_t>(bytes, {last_step, static_cast<std::int64_t>(files.size())});
  for (const FileMark &file : files) {
    put<std::uint64_t>(bytes, {file.length, file.digest, file.inode, file.snapshot ? 1U : 0U});
    put_text(bytes, file.path);
  }
  put<std::uint64_t>(bytes, {last_slopes.input_digest, last_slopes.values.size()});
  for (std::size_t k = 0; k < last_slopes.values.size(); ++k)
    put<double>(bytes, {last_slopes.values[k], last_slopes.slopes[k]});
  put_text(bytes, suffix.value_or("?"));
  for (const FileMark &file : files)
    put_text(bytes, bytes.size() + file.contents.size() <= max_size ? file.contents : "");
  return bytes;
}

RestartRecord RestartRecord::read(const char *bytes)
{
  const auto found = take<double>(bytes);
  if (found != 1 && found != 2 && found != version)
    throw Failure("its restart record has version " + format_number(found) +
                  ", and this USER-GPUCOORD reads only up to version " + std::to_string(version) +
                  ": use a newer release");
  RestartRecord record;
  record.bias_code = static_cast<int>(take<double>(bytes));
  record.work.total = take<double>(bytes);
  record.work.started = take<double>(bytes) != 0;
  for (double &parameter : record.work.last) parameter = take<double>(bytes);
  if (found == 1) return record;

  record.last_step = take<std::int64_t>(bytes);
  record.files.resize(take<std::int64_t>(bytes));
  for (FileMark &file : record.files) {
    file.length = take<std::uint64_t>(bytes);
    file.digest = take<std::uint64_t>(bytes);
    file.inode = take<std::uint64_t>(bytes);
    file.snapshot = take<std::uint64_t>(bytes) != 0;
    file.path = take_text(bytes);
  }
  record.last_slopes.input_digest = take<std::uint64_t>(bytes);
  for (auto left = take<std::uint64_t>(bytes); left > 0; --left) {
    record.last_slopes.values.push_back(take<double>(bytes));
    record.last_slopes.slopes.push_back(take<double>(bytes));
  }
  if (found == 2) return record;

  if (const std::string suffix = take_text(bytes); suffix != "?") record.suffix = suffix;
  for (FileMark &file : record.files) file.contents = take_text(bytes);
  return record;
}

} // namespace gpucoord
