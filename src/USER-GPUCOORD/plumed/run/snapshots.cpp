#include "plumed/run/snapshots.h"

#include "plumed/run/files.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <filesystem>

namespace gpucoord {
namespace {

// Zero, unless the text is a plain positive number.
std::int64_t stride_in(const std::string &text)
{
  char *end = nullptr;
  const double number = std::strtod(text.c_str(), &end);
  return *end == '\0' && number >= 1 && number < 1e18 ? std::llround(number) : 0;
}

} // namespace

std::vector<PlumedSnapshot> snapshots_of(const PlumedInput &input, const std::string &suffix)
{
  struct Keywords {
    const char *writer, *reader, *stride, *series;
  };
  constexpr Keywords kinds[] = {{"GRID_WFILE", "GRID_RFILE", "GRID_WSTRIDE", "STORE_GRIDS"},
                                {"GRID_WFILES", "GRID_RFILES", "GRID_WSTRIDE", "STORE_GRIDS"},
                                {"STATE_WFILE", "STATE_RFILE", "STATE_WSTRIDE", "STORE_STATES"}};
  std::vector<PlumedSnapshot> snapshots;
  for (std::size_t k = 0; k < input.actions.size(); ++k) {
    const PlumedAction &action = input.actions[k];
    for (const Keywords &kind : kinds) {
      const std::string names = action.value(kind.writer);
      if (names.empty()) continue;
      const bool is_series = action.has({kind.series});
      const bool is_shared = action.has({"WALKERS_MPI"});
      const bool has_suffix = !is_shared && stride_in(action.value("WALKERS_N")) <= 1;
      for (const std::string &name : action.name == "PBMETAD" ? split_list(names) : Words{names})
        if (!is_series || !is_compressed(name))
          snapshots.push_back({k, recorded_path(has_suffix ? with_suffix(name, suffix) : name),
                               kind.writer, kind.reader, stride_in(action.value(kind.stride)),
                               is_series, is_shared});
    }
  }
  return snapshots;
}

SnapshotKeeper::SnapshotKeeper(PlumedInput &input, const std::string &suffix,
                               const std::vector<FileMark> &resumed)
    : snapshots_(snapshots_of(input, suffix))
{
  for (const PlumedSnapshot &snapshot : snapshots_)
    if (snapshot.is_state() && snapshot.stride > 0)
      set_keyword(input, snapshot.action, "STATE_WSTRIDE", "");
  for (const FileMark &file : resumed)
    if (!file.snapshot) last_of_series_[file.path] = file.contents;
}

void SnapshotKeeper::update(std::optional<std::int64_t> step, bool checkpoint,
                            const std::function<void(bool)> &update_plumed)
{
  const auto is_due = [&](const PlumedSnapshot &snapshot) {
    return step && (snapshot.stride > 0 ? *step % snapshot.stride == 0 : checkpoint);
  };
  const bool writes_all =
      checkpoint || std::any_of(snapshots_.begin(), snapshots_.end(),
                                [&](const auto &each) { return each.is_state() && is_due(each); });
  std::vector<std::pair<const PlumedSnapshot *, std::uint64_t>> lengths;
  for (const PlumedSnapshot &snapshot : snapshots_) {
    if (!snapshot.is_series || (step && !writes_all) || !is_being_written(snapshot.path)) continue;
    PlumedFiles::flush();
    lengths.emplace_back(&snapshot, std::filesystem::file_size(snapshot.path));
  }
  update_plumed(writes_all);
  for (const auto &[series, length] : lengths) {
    PlumedFiles::flush();
    std::string written = read_bytes(series->path, length);
    if (written.empty()) continue;
    last_of_series_[series->path] = std::move(written);
    if (!is_due(*series)) cut_open_file(series->path, length);
  }
}

FileMark SnapshotKeeper::mark(const std::string &path) const
{
  const std::string recorded = recorded_path(path);
  const auto listed = std::find_if(snapshots_.begin(), snapshots_.end(),
                                   [&](const auto &each) { return each.path == recorded; });
  if (listed == snapshots_.end()) return mark_file(path);
  FileMark mark = mark_file(path, !listed->is_series);
  if (listed->is_series && last_of_series_.count(recorded) != 0)
    mark.contents = last_of_series_.at(recorded);
  return mark;
}

} // namespace gpucoord
