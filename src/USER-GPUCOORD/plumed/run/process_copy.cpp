#include "plumed/run/process_copy.h"

#include "core/failure.h"

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <string>

#include <sys/wait.h>
#include <unistd.h>

namespace gpucoord {
namespace {

// A reply is one of these letters, and then the numbers or the message.
constexpr char succeeded = 's';
constexpr char failed = 'f';

[[noreturn]] void reply(const std::function<std::vector<double>()> &work, int descriptor) noexcept
{
  std::string bytes;
  try {
    const std::vector<double> numbers = work();
    bytes = succeeded;
    bytes.append(reinterpret_cast<const char *>(numbers.data()), numbers.size() * sizeof(double));
  } catch (const std::exception &error) {
    bytes = failed + std::string(error.what());
  }
  std::FILE *pipe = fdopen(descriptor, "w");
  const bool sent = pipe != nullptr && std::fwrite(bytes.data(), bytes.size(), 1, pipe) == 1 &&
                    std::fflush(nullptr) == 0;
  // Not exit(), whose handlers belong to the original.
  _exit(sent ? 0 : 1);
}

std::string read_to_end(int descriptor)
{
  std::string bytes;
  char buffer[4096];
  while (true) {
    const ssize_t count = read(descriptor, buffer, sizeof buffer);
    if (count > 0)
      bytes.append(buffer, count);
    else if (count == 0 || errno != EINTR)
      return bytes;
  }
}

} // namespace

std::vector<double> in_process_copy(const std::function<std::vector<double>()> &work)
{
  std::fflush(nullptr); // Else both would write what is in the buffers.
  int ends[2] = {-1, -1};
  const pid_t copy = pipe(ends) == 0 ? fork() : -1;
  const int cause = errno;
  if (copy == 0) reply(work, ends[1]);
  close(ends[1]);
  const std::string bytes = copy > 0 ? read_to_end(ends[0]) : "";
  close(ends[0]);
  if (copy < 0) throw Failure(std::string("can't fork a copy of PLUMED: ") + std::strerror(cause));
  int status = 0;
  while (waitpid(copy, &status, 0) < 0 && errno == EINTR) {
  }
  if (status != 0 || bytes.empty())
    throw Failure(std::string("a forked copy of PLUMED has ended early: ") +
                  (WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "it can't write"));
  if (bytes.front() == failed) throw Failure(bytes.substr(1));
  std::vector<double> numbers((bytes.size() - 1) / sizeof(double));
  bytes.copy(reinterpret_cast<char *>(numbers.data()), numbers.size() * sizeof(double), 1);
  return numbers;
}

} // namespace gpucoord
