#include "colvars/run/appended_files.h"

#include "core/failure.h"

#include <filesystem>
#include <fstream>
#include <iomanip>
#include <sstream>

namespace gpucoord {
namespace {

namespace fs = std::filesystem;

// The marks are text between these. Colvars may look for one more word after its state, and the
// zeros read as an empty one.
constexpr char opening_bytes[] = "\0\0\0\0\0\0\0\0gpucoord files 1\n";
constexpr std::string_view opening(opening_bytes, sizeof opening_bytes - 1);
constexpr std::string_view closing = "end of gpucoord files\n";

bool rows_start_with_step(const AppendedFiles::Request &request)
{
  return request.description == "colvars trajectory" ||
         request.description == "hills trajectory file";
}

// A free energy or a state is written whole each time, and one backup of that is enough.
bool holds_a_history(const AppendedFiles::Request &request)
{
  const auto has = [](const std::string &text, const char *part) {
    return text.find(part) != std::string::npos;
  };
  const std::string &kind = request.description;
  return has(kind, "trajectory") || has(kind, "running average") || has(kind, "kernels") ||
         has(request.path, ".hist.");
}

// Colvars is about to move the file onto its one backup.
void keep_backup(const std::string &path)
{
  const std::string backup = path + ".BAK";
  if (!fs::exists(backup)) return;
  int number = 1;
  while (fs::exists(backup + "." + std::to_string(number))) ++number;
  fs::rename(backup, backup + "." + std::to_string(number));
}

struct Rows {
  std::uint64_t length = 0;
  std::int64_t last_step = -1;
  std::string columns;
};

// The whole lines up to this step, within this length.
Rows rows_until(const std::string &path, std::int64_t step, std::uint64_t most)
{
  Rows rows;
  std::ifstream text(path, std::ios::binary);
  for (std::string line; rows.length < most && std::getline(text, line) && !text.eof();) {
    if (line.rfind('#', 0) == 0) {
      rows.columns = line + "\n";
    } else {
      const std::int64_t found = std::strtoll(line.c_str(), nullptr, 10);
      if (found > step) break;
      rows.last_step = found;
    }
    rows.length += line.size() + 1;
  }
  return rows;
}

} // namespace

std::string AppendedFiles::marks(const std::vector<std::string> &open_paths,
                                 const std::string &notes) const
{
  std::map<std::string, FileMark> all = marks_;
  std::error_code missing;
  for (const std::string &path : open_paths)
    if (fs::is_regular_file(path, missing)) all[path] = mark_file(path, false);
  std::ostringstream text;
  text.imbue(std::locale::classic());
  text << opening << all.size() << '\n';
  for (const auto &[path, mark] : all)
    text << mark.length << ' ' << mark.digest << ' ' << std::quoted(path) << '\n';
  text << notes << closing;
  return text.str();
}

std::string_view AppendedFiles::resume_from_record(std::string_view state, std::string &notes)
{
  is_resumed_ = !state.empty();
  const bool has_marks =
      state.size() > closing.size() && state.substr(state.size() - closing.size()) == closing;
  const std::size_t start = has_marks ? state.rfind(opening) : std::string_view::npos;
  goes_by_steps_ = is_resumed_ && start == std::string_view::npos;
  if (start == std::string_view::npos) return state;
  const std::size_t first = start + opening.size();
  std::istringstream text(std::string(state.substr(first, state.size() - closing.size() - first)));
  text.imbue(std::locale::classic());
  std::size_t count = 0;
  text >> count;
  for (FileMark mark; count-- > 0 && text >> mark.length >> mark.digest >> std::quoted(mark.path);)
    marks_[mark.path] = mark;
  std::getline(text >> std::ws, notes, '\0');
  return state.substr(0, start);
}

void AppendedFiles::resume_from_state_file(bool is_own)
{
  is_resumed_ = true;
  goes_by_steps_ = is_own;
  marks_.clear();
}

std::optional<std::int64_t> AppendedFiles::take_back(const Request &request)
try {
  const std::string &path = request.path;
  // Colvars empties that one whenever it writes a state, and other walkers read it.
  if (!is_resumed_ || request.description == "replica hills file") return {};
  const auto entry = marks_.extract(path);
  const std::string state = "the state of step " + std::to_string(request.step);
  if (!fs::is_regular_file(path)) {
    if (entry && entry.mapped().length > 0)
      warn_(path + ", which belongs to " + state + ", is missing");
    return {};
  }
  const auto start_anew = [&](const std::string &reason) {
    if (!reason.empty()) warn_(path + reason + ", so it is backed up and not extended");
    if (entry || holds_a_history(request)) keep_backup(path);
    return std::nullopt;
  };
  if (!entry && !(goes_by_steps_ && rows_start_with_step(request))) return start_anew("");

  const std::uint64_t size = fs::file_size(path);
  Rows rows{entry ? entry.mapped().length : size, -1, ""};
  if (entry && !starts_as_marked(entry.mapped()))
    return start_anew(" is no longer the file that belongs to " + state);
  if (!entry || !request.columns.empty())
    rows = rows_until(path, entry ? INT64_MAX : request.step, rows.length);
  if (!request.columns.empty() && rows.columns != request.columns)
    return start_anew(size > 0 ? " has other columns than Colvars writes now" : "");
  if (rows.length < size) move_tail_aside(path, rows.length, request.step, warn_);
  return rows.last_step;
} catch (const fs::filesystem_error &error) {
  throw Failure("can't resume " + request.path + ": " + error.code().message());
}

} // namespace gpucoord
