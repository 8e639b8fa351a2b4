#include "plumed/run/resume.h"

#include "bias/digest.h"
#include "core/failure.h"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <map>

namespace gpucoord {
namespace {

namespace fs = std::filesystem;

// Walkers that share their hills through files name them FILE.ID.
bool is_read_by_walkers(const FileMark &file, const PlumedInput &input)
{
  const std::string name = fs::path(file.path).filename();
  return std::any_of(input.actions.begin(), input.actions.end(), [&](const PlumedAction &action) {
    if (action.value("WALKERS_N").empty() || action.value("WALKERS_N") == "1") return false;
    const Words stems = split_list(action.has({"FILE="}) ? action.value("FILE") : "HILLS");
    return std::any_of(stems.begin(), stems.end(), [&](const std::string &stem) {
      return starts_with(name, fs::path(stem).filename().string() + ".");
    });
  });
}

// Else it may have had no turn to write at the restart file's step.
bool updates_on_every_step(const PlumedAction &action, const PlumedInput &input)
{
  return !action.has({"UPDATE_", "STRIDE="}) &&
         std::none_of(input.actions.begin(), input.actions.end(),
                      [](const PlumedAction &other) { return other.name == "UPDATE_IF"; });
}

const FileMark *find_mark(const RestartRecord &record, const std::string &path)
{
  const auto found = std::find_if(record.files.begin(), record.files.end(),
                                  [&](const FileMark &file) { return file.path == path; });
  return found != record.files.end() ? &*found : nullptr;
}

} // namespace

std::string obstacle_to_resuming(const RestartRecord &record, const PlumedInput &input,
                                 const std::string &suffix)
{
  if (record.last_slopes.input_digest == 0) return "the restart file has none of its history";
  if (record.last_slopes.input_digest != digest_of(input.meaning)) return "its input has changed";
  if (record.suffix.value_or("") != suffix) return "the restart file may be of another partition";
  // PLUMED would read that file in place of the hills.
  for (const PlumedAction &action : input.actions)
    if (action.has({"GRID_RFILE", "STATE_RFILE"}) && !action.has({"GRID_WFILE", "STATE_WFILE"}))
      return action.title() + " reads a grid or a state, but writes none";
  for (const FileMark &file : record.files)
    if (!file.snapshot && !starts_as_marked(file))
      return file.path + (fs::exists(file.path) ? " has been replaced" : " is missing");
  return "";
}

bool files_are_as_marked(const RestartRecord &record)
{
  return std::all_of(record.files.begin(), record.files.end(), is_as_marked);
}

bool return_to_record(const RestartRecord &record, const PlumedInput &input, const Warn &warn)
{
  const std::int64_t step = std::max<std::int64_t>(record.last_step, 0);
  bool all_returned = true;
  for (const FileMark &file : record.files) {
    if (!is_read_by_walkers(file, input) || !starts_as_marked(file) || is_as_marked(file)) {
      return_to_mark(file, step, warn);
      continue;
    }
    warn(file.path + " keeps its hills from after the restart file of step " +
         std::to_string(step) + ", since other walkers read it");
    // They stop before such a row, and it would spoil the next one.
    move_torn_row_aside(file.path, step, warn);
    all_returned = false;
  }
  return all_returned;
}

void read_saved_snapshots(PlumedInput &input, const std::string &suffix, const RestartRecord &own,
                          const RestartRecord &shared, const std::string &folder, const Warn &note)
{
  std::map<std::size_t, std::string> copies; // By the action.
  int count = 0;
  for (const PlumedSnapshot &snapshot : snapshots_of(input, suffix)) {
    const PlumedAction &action = input.actions[snapshot.action];
    const FileMark *mark = find_mark(snapshot.is_shared ? shared : own, snapshot.path);
    const std::string read = action.value(snapshot.reader);
    // Hills give the same bias as their grid, but kernels only come close to their state.
    const bool is_better = snapshot.is_state() && updates_on_every_step(action, input);
    if (mark == nullptr || (read.empty() && !is_better)) continue;
    if (mark->contents.empty()) {
      // Nothing had been written by then.
      if (mark->length == 0 && read == action.value(snapshot.writer))
        set_keyword(input, snapshot.action, snapshot.reader, "");
      else if (!read.empty() && !is_as_marked(*mark))
        throw Failure(mark->path +
                      " is not that of the restart file's step, and the restart file "
                      "has no copy of it. To resume from the hills or kernels, leave "
                      "out " +
                      snapshot.reader);
      continue;
    }
    const std::string copy =
        folder + "/" + std::to_string(count++) + (is_compressed(mark->path) ? ".gz" : "");
    if (!(std::ofstream(copy, std::ios::binary) << mark->contents << std::flush))
      throw Failure("can't write " + copy + ": set TMPDIR");
    std::string &list = copies[snapshot.action];
    list += (list.empty() ? "" : ",") + copy;
    set_keyword(input, snapshot.action, snapshot.reader, list);
    note(action.title() + " resumes from the restart file's copy of " + mark->path);
  }
}

} // namespace gpucoord
