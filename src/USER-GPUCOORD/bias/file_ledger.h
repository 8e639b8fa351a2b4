// How far a bias's output files had got at a restart file, and taking them back to there.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace gpucoord {

using Warn = std::function<void(const std::string &)>;

struct FileMark {
  std::string path; // From the working folder, so that a copied folder resumes its own files.
  std::uint64_t length = 0;
  std::uint64_t digest = 0; // Of all of a snapshot, else of the bytes just before `length`.
  std::uint64_t inode = 0;  // All there is to know an empty file by.
  bool snapshot = false;    // Rewritten as a whole, like a grid, and not appended to.
  std::string contents{};   // Of a snapshot, or of the last one in a file that keeps a series.
};

// What a FileMark calls the file.
std::string recorded_path(const std::string &path);

bool is_compressed(const std::string &path);

// From `start` to the end.
std::string read_bytes(const std::string &path, std::uint64_t start = 0);

// The file must have been flushed. Unless the caller knows, PLUMED's backup tells a snapshot.
FileMark mark_file(const std::string &path, std::optional<bool> snapshot = {});

bool is_as_marked(const FileMark &mark);
// More may have been appended.
bool starts_as_marked(const FileMark &mark);

// Cuts the file to `length`, which it had at the restart file of `step`, and keeps the rest beside
// it.
void move_tail_aside(const std::string &path, std::uint64_t length, std::int64_t step,
                     const Warn &warn);

// The same for a last line that has no end.
void move_torn_row_aside(const std::string &path, std::int64_t step, const Warn &warn);

// Moves what has been appended since the mark to a side file. So it does with a later snapshot, and
// puts the marked one back. A file that has changed in any other way is left alone. All this is
// told to `warn`. `step` is that of the mark.
void return_to_mark(const FileMark &mark, std::int64_t step, const Warn &warn);

} // namespace gpucoord
