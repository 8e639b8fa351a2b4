#pragma once

#include "core/failure.h"

#include <cstdlib>
#include <filesystem>

namespace gpucoord {

// Removed, with all that is in it, at the end of its scope.
class TemporaryFolder {
public:
  TemporaryFolder()
  {
    const char *parent = std::getenv("TMPDIR");
    std::string name = std::string(parent != nullptr ? parent : "/tmp") + "/gpucoord-XXXXXX";
    if (mkdtemp(name.data()) == nullptr)
      throw Failure("can't make the temporary folder " + name + ": set TMPDIR");
    path_ = name;
  }
  TemporaryFolder(const TemporaryFolder &) = delete;
  TemporaryFolder &operator=(const TemporaryFolder &) = delete;
  ~TemporaryFolder()
  {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  [[nodiscard]] const std::filesystem::path &path() const { return path_; }

private:
  std::filesystem::path path_;
};

} // namespace gpucoord
