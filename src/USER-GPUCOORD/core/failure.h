// How the package reports errors, and the hooks with which tests provoke them and count work.
#pragma once

#include <cstddef>
#include <stdexcept>
#include <string>
#include <utility>

namespace gpucoord {

// Its text is for the user. The LAMMPS layer adds the command's name.
class Failure : public std::runtime_error {
public:
  // The place is the caller's, unless one is given.
  explicit Failure(const std::string &text, std::string file = __builtin_FILE(),
                   int line = __builtin_LINE())
      : std::runtime_error(text), file_(std::move(file)), line_(line)
  {
  }

  [[nodiscard]] const std::string &file() const { return file_; }
  [[nodiscard]] int line() const { return line_; }

private:
  std::string file_;
  int line_;
};

Failure non_numeric_coordinate();

std::string format_number(double value);
std::string setting(const char *keyword, double value); // Both, each after a blank.
std::string format_bytes(double bytes);

// Every allocation and launch passes through here first.
void failure_point(const char *action);

// Makes the failure point after the next `passes` throw, once. A negative number disarms it.
// Returns the passes that an earlier injection had left, or -1 if none was pending.
long inject_failure(long passes);

struct AllocationCounts {
  long made;
  long live;
};

void note_allocation();
void note_release() noexcept;
AllocationCounts allocation_counts();

// What all engines of this thread have asked of their backends, for tests that count.
struct WorkCounts {
  long launches; // A flush of stages is one, as is a loop, a sort, a copy or a clearing.
  long waits;    // Those with no launch in between are one.
  long bytes_to_host;
};

WorkCounts &work_counts();
void note_wait(std::size_t bytes_to_host = 0);

} // namespace gpucoord
