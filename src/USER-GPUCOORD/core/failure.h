// How the package reports errors, and the hooks with which tests provoke them.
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

} // namespace gpucoord
